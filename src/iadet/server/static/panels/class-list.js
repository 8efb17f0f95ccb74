/** The classes in the side panel. */

import { element, html, iconButton, nextFrame, refill, swatch, write } from "../dom.js";
import { colourOf, liveClasses } from "../model/classes.js";
import { chooseClass } from "../model/editing.js";
import { on, state } from "../model/state.js";
import { number } from "../words.js";
import { showClass } from "./class-dialog.js";

/** The others are reached by typing their names. */
const MOST_ROWS = 200;

const list = element("classes", HTMLUListElement);
let scrolledTo = 0;

/** @param {import("../types.js").ClassEntry} entry @param {number} index */
function row({ id, name }, index) {
  const parts = [
    swatch(colourOf(id)),
    html("span", { class: "name" }, name),
    html("span", { class: "count" }),
    index < 10 && html("kbd", {}, `${(index + 1) % 10}`),
  ];
  const choose = html(
    "button",
    { type: "button", class: "quiet choice", title: name, click: () => chooseClass(id) },
    ...parts,
  );
  return html(
    "li",
    {},
    choose,
    iconButton("pencil", `Edit the class ${name}`, () => showClass(id)),
  );
}

function update() {
  const shown = liveClasses().filter((entry, index) => index < MOST_ROWS || entry.id === state.classId);
  refill(list, shown, () => shown.map(row));
  list.querySelectorAll(".choice").forEach((choice, index) => {
    const { id } = shown[index];
    choice.ariaPressed = String(id === state.classId);
    write(choice.children[2], number(state.status?.counts.boxes[id] ?? 0));
    if (id !== state.classId || id === scrolledTo) return;
    scrolledTo = id;
    choice.scrollIntoView({ block: "nearest" });
  });
}

export function startClassList() {
  on(["classes", "status"], nextFrame(update));
}
