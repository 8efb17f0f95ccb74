/** Buttons for the table's commands: those that the page's markup names, and those that the hints make. */

import { COMMANDS, isAvailable } from "../commands.js";
import { element, html, icon, nextFrame } from "../dom.js";
import { keyCap, keyText } from "../keys.js";
import { attempt, on } from "../model/state.js";

/** @param {HTMLButtonElement} button @param {string} name */
function bind(button, name) {
  const { title, keys, run } = COMMANDS[name];
  button.type = "button";
  button.title = `${title} (${keyText(keys[0])})`;
  if (!button.textContent) button.ariaLabel = title;
  if (button.dataset.icon) button.prepend(icon(button.dataset.icon));
  if ("key" in button.dataset) {
    button.dataset.key = keys[0];
    button.append(Object.assign(keyCap(keys[0]), { ariaHidden: "true" }));
  }
  button.addEventListener("click", () => attempt(() => run(keys[0])));
  return button;
}

/** @param {string} name @param {string | Node} text */
export const commandButton = (name, text, look = "small") =>
  bind(html("button", { class: look, "data-key": true }, text), name);

export function startButtons() {
  const buttons = [...document.querySelectorAll("button")].flatMap((button) => {
    const name = button.dataset.command;
    return name ? [{ button: bind(button, name), command: COMMANDS[name] }] : [];
  });
  const update = nextFrame(() => {
    for (const { button, command } of buttons) {
      button.toggleAttribute("disabled", !isAvailable(command));
      if (command.on && button.ariaPressed !== String(command.on())) button.ariaPressed = String(command.on());
    }
  });
  on(["sheet", "classes", "status"], update);
  update();

  // A control that kept the focus after a click would take the next Space for itself.
  const stage = element("stage", HTMLElement);
  addEventListener("mousedown", (event) => {
    if (
      !(event.target instanceof Element) ||
      !event.target.closest("button, summary") ||
      event.target.closest("dialog")
    )
      return;
    event.preventDefault();
    stage.focus();
  });
  stage.focus();
  addEventListener("keydown", ({ key }) => key === "Tab" && document.body.classList.add("tabbing"));
  addEventListener("pointerdown", () => document.body.classList.remove("tabbing"));
}
