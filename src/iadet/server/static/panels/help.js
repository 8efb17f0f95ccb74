/** The help panel, made from the table of commands. */

/** @import {Command} from "../commands.js" */
/** @import {Child} from "../dom.js" */

import { html } from "../dom.js";
import { keyCap, keyText } from "../keys.js";
import { openDialog } from "./dialog.js";

const MOUSE = [
  ["Draw a box", "two clicks, or drag"],
  ["Remove the nearest box", "right-click"],
  ["Get an object's box", `${keyText("Shift")} + click`],
  ["Select a box", "double-click"],
  ["Resize, or move the selected", "drag"],
  ["Select an area", `${keyText("Mod")} + drag`],
  ["Draw from on top of a handle", `${keyText("Alt")} + click`],
  ["Zoom", "wheel, or pinch"],
  ["Pan", "right-drag, or two fingers"],
];

/** @param {string} title @param {[string, Child[]][]} rows */
function section(title, rows) {
  const entries = rows.map(([what, how]) => html("div", {}, html("dt", {}, what), html("dd", {}, ...how)));
  return html("section", {}, html("h3", {}, title), html("dl", {}, ...entries));
}

/** @param {Record<string, Record<string, Command>>} groups */
export function showHelp(groups) {
  const keyed = Object.entries(groups).map(([title, commands]) => {
    return section(
      title,
      Object.values(commands).map((command) => [
        command.title,
        (command.caps ?? command.keys).map((key) => (key === "…" ? key : keyCap(key))),
      ]),
    );
  });
  const legend = html(
    "p",
    { class: "legend" },
    html("span", { class: "sample" }),
    "Yours: saved as you go.",
    html("span", { class: "sample proposed" }),
    "Proposed by the model: yours only once you accept it.",
  );
  const { body } = openDialog(
    "Help",
    "wide help",
    legend,
    html(
      "div",
      { class: "columns" },
      section(
        "Mouse",
        MOUSE.map(([what, how]) => [what, [how]]),
      ),
      ...keyed,
    ),
  );
  body.tabIndex = 0;
}
