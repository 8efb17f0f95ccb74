/** The frame that every panel over the editor shares. */

/** @import {Child} from "../dom.js" */

import { element, html, iconButton } from "../dom.js";
import { keyName } from "../keys.js";

/** @param {string} title @param {string} look @param {Child[]} content */
export function openDialog(title, look, ...content) {
  const body = html("div", { class: "body" }, ...content);
  const heading = html(
    "div",
    { class: "heading" },
    html("h2", {}, title),
    iconButton("close", "Close", () => close()),
  );
  const dialog = html(
    "dialog",
    { class: look, "aria-label": title, tabindex: -1 },
    heading,
    body,
    html("div", { class: "toasts", role: "status" }),
  );
  const { promise: closed, resolve } = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers());

  // Done here and now, because the "close" event comes late enough to swallow the next key.
  function close() {
    dialog.close();
    dialog.remove();
    if (document.activeElement === document.body) element("stage", HTMLElement).focus();
    resolve();
  }

  /** End the panel with a row of commands that lead elsewhere, and so close it. @param {Child[]} buttons */
  function shortcuts(...buttons) {
    const row = html("div", { class: "row shortcuts" }, ...buttons);
    for (const button of row.querySelectorAll("button")) {
      button.addEventListener("click", close, true);
      dialog.addEventListener("keydown", (event) => {
        if (keyName(event) !== button.dataset.key) return;
        event.stopPropagation();
        button.click();
      });
    }
    body.append(row);
  }

  dialog.addEventListener("cancel", close);
  dialog.addEventListener("close", close);
  // The second click of a box, or of a double click, must not dismiss the question that the first one raised.
  if (dialog.classList.contains("insistent"))
    dialog.addEventListener("mousedown", (event) => event.target instanceof HTMLInputElement || event.preventDefault());
  else dialog.addEventListener("pointerdown", (event) => event.target === dialog && close());
  document.body.append(dialog);
  dialog.showModal();
  if (!body.querySelector("[autofocus]")) dialog.focus();
  return { dialog, body, close, closed, shortcuts };
}

/** @param {string} look @param {() => unknown} submit @param {Child[]} content */
export function form(look, submit, ...content) {
  const made = html("form", { class: look, submit }, ...content);
  made.addEventListener("submit", (event) => event.preventDefault());
  return made;
}
