/** The line under the picture that says what can be done next, so that nobody needs a manual. */

/** @import {Child} from "../dom.js" */

import { element, html, nextFrame, refill, write } from "../dom.js";
import { keyCap } from "../keys.js";
import { hasLookedAgain, openAlternatives, setLeast } from "../model/assisting.js";
import { nameOf } from "../model/classes.js";
import { openSuspect } from "../model/reviews.js";
import { hasModel, on, selectedItems, state } from "../model/state.js";
import { isProposal } from "../stage/painting.js";
import { number, plural } from "../words.js";
import { commandButton } from "./buttons.js";

/** @typedef {string | {key: string} | {command: string, text: string}} Part */

const slider = element("least", HTMLInputElement);

/** @param {import("../types.js").Doc} doc @returns {Part[]} */
function advice({ sheet, offered, view }) {
  const { gesture, found, tool, classId } = state;
  const selected = selectedItems();
  const alternatives = openAlternatives();
  const more = offered.length && !found ? [{ command: "offered", text: `Show ${number(offered.length)} more` }] : [];
  if (gesture?.kind === "draw") return ["Click the opposite corner.", { key: "Escape" }, "cancels."];
  if (state.boxesHidden) return ["The boxes are hidden.", { command: "hide", text: "Show them" }];
  if (selected.length) {
    const proposed = selected.filter(isProposal).length;
    return [
      `${plural(selected.length, proposed === selected.length ? "proposal" : "box")} selected`,
      ...(proposed ? [{ command: "accept", text: "Accept" }] : []),
      { command: "remove", text: proposed === selected.length ? "Reject" : "Remove" },
      { command: "typeClass", text: "Change class" },
      ...(selected.length === 1 && !proposed && hasModel() ? [{ command: "moreLike", text: "More like it" }] : []),
    ];
  }
  if (alternatives) {
    return [
      `Box ${alternatives.index + 1} of ${alternatives.items.length} for that click.`,
      { command: "alternative", text: "Try another" },
    ];
  }
  if (hasLookedAgain()) return ["The model has looked again.", { command: "findRest", text: "Search again" }];
  if (found) return [{ command: "findRest", text: "Search again" }, { key: "Mod" }, "+ drag: an area"];
  if (state.ghost) return ["The model is unsure of this one.", { key: "Enter" }, "adds it."];
  if (tool === "select")
    return ["Click a box, or drag over an area.", { key: "Shift" }, "+ click adds to the selection."];
  if (tool === "click") return ["Click an object to get its box.", ...more];
  if (more.length) return ["The model has new proposals.", ...more];
  if (sheet.proposals.length)
    return ["Right-click a wrong green box.", { key: "Shift" }, "+ click a missed object, or draw it."];
  if (state.hovered) return ["Drag a handle to resize. Double-click selects. Right-click removes."];
  if (openSuspect())
    return ["If there is no mistake,", { key: "Space" }, "says so.", { key: "S" }, "leaves it for later."];
  if (!classId) return ["Name a class to begin.", { command: "typeClass", text: "Add a class" }];
  if (sheet.state === "done") return ["This image is done. Changes save by themselves."];
  if (sheet.boxes.length) {
    const help = view.predicted ? [{ command: "findRest", text: "Find the rest" }] : [];
    return ["When every object has a box, press", { key: "Space" }, ...help];
  }
  return [`Click two opposite corners of each ${nameOf(classId)}.`];
}

/** @param {Part} part @returns {Child} */
function render(part) {
  if (typeof part === "string") return html("span", {}, part);
  return "key" in part ? keyCap(part.key) : commandButton(part.command, part.text);
}

function update() {
  const { doc, picture, found } = state;
  const parts = doc && picture ? advice(doc) : [];
  refill(element("hint", HTMLElement), parts, () => parts.map(render));
  element("finder", HTMLElement).hidden = !found || Boolean(state.gesture) || selectedItems().length > 0;
  if (found) slider.valueAsNumber = 1 - found.least;
  const proposals = doc?.sheet.proposals.length;
  write(
    element("confirm-text", HTMLElement),
    !picture
      ? "Next"
      : proposals
        ? `Accept ${number(proposals)} and next`
        : openSuspect()
          ? "No mistake, next"
          : "Done, next",
  );
}

export function startHints() {
  on(["sheet", "classes", "pointer"], nextFrame(update));
  slider.addEventListener("input", () => setLeast(1 - slider.valueAsNumber));
}
