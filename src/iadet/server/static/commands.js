/** Every command, once. The keyboard, the buttons and the help panel are all made from this table. */

/** @import {Point} from "./types.js" */

import { keyName } from "./keys.js";
import { addCandidate, findRest, openAlternatives, setLeast, stepAlternative } from "./model/assisting.js";
import { keptBulks } from "./model/bulk.js";
import { liveClasses } from "./model/classes.js";
import * as editing from "./model/editing.js";
import { ALL_EDGES } from "./model/geometry.js";
import { back, forward, stepInList } from "./model/navigation.js";
import { moreLikeThis } from "./model/ordering.js";
import { fixSuspect, leaveReview, openSuspect } from "./model/reviews.js";
import { attempt, changed, editable, select, selectedItems, shownItems, state } from "./model/state.js";
import { canRedo, canUndo, nextUndo } from "./model/undo.js";
import { fit, panBy, stepSelection, zoomBy } from "./model/viewing.js";
import { toggleAdjustments, toggleSidebar, toggleTheme } from "./panels/appearance.js";
import { showBulks } from "./panels/bulk-list.js";
import { showClass } from "./panels/class-dialog.js";
import { askForFirstClass, pickClass } from "./panels/class-picker.js";
import { confirmGrid, isGridOpen, showEmpties } from "./panels/empties.js";
import { showExport } from "./panels/export.js";
import { showJob } from "./panels/finishing.js";
import { showGallery } from "./panels/gallery.js";
import { showHelp } from "./panels/help.js";
import { focusSearch } from "./panels/image-list.js";
import { showOrder } from "./panels/order.js";
import { showProgress } from "./panels/progress.js";
import { showTeam } from "./panels/team.js";
import { showHistory } from "./panels/versions.js";

/**
 * @typedef {object} Command
 * @property {string} title
 * @property {string[]} keys A key goes to the first command that has it and is available.
 * @property {string[]} [caps] How the help names the keys, if not one by one.
 * @property {(key: string) => unknown} run
 * @property {() => unknown} [available]
 * @property {() => boolean} [on] For a mode or a switch.
 * @property {boolean} [repeats] Whether holding the key down repeats it.
 * @property {string} [panel] The kind of panel over the editor in which the key works too.
 */

const PAN_PIXELS = 80;
const DIGITS = [..."1234567890"];
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {string} held */
const arrows = (held = "") => Object.keys(ARROWS).map((key) => `${held} ${key}`.trim());
/** @param {string} key @param {number} length @returns {Point} */
function towards(key, length) {
  const [x, y] = ARROWS[key.slice(key.indexOf("Arrow"))];
  return [x * length, y * length];
}

const hasImage = () => state.doc;
const hasPicture = () => state.picture;
const hasSelection = () => selectedItems().length;
const nudgeRun = () => `nudge ${state.pressedAt} ${[...state.selection]}`;

/** @param {typeof state.tool} tool @param {string} title @param {string} key @returns {Command} */
function toolCommand(tool, title, key) {
  const run = () => {
    Object.assign(state, { tool, gesture: null });
    changed("sheet");
  };
  return { title, keys: [key], run, on: () => state.tool === tool };
}

/** @param {"boxesHidden" | "guides"} name @param {string} title @param {string} key @returns {Command} */
function switchCommand(name, title, key) {
  const run = () => {
    state[name] = !state[name];
    changed("sheet");
  };
  return { title, keys: [key], run, on: () => state[name] };
}

function escape() {
  if (state.gesture) state.gesture = null;
  else if (hasSelection()) select([]);
  else Object.assign(state, { found: null, alternatives: null, tool: "draw" });
  changed("sheet");
}

async function typeClass() {
  const classId = await pickClass(hasSelection() ? "Change class" : "Choose a class");
  if (classId) editing.chooseClass(classId);
}

/** Behind a panel, the undo of one image's edit would go unseen. After a reload only a choice from the list is safe. */
function undo() {
  if (!document.querySelector("dialog")) return canUndo() ? editing.undo() : showBulks();
  return "batch" in (nextUndo() ?? {}) && editing.undo();
}

/** With no class, a confirmed image would be exported as holding nothing. @param {() => unknown} confirm */
const onceNamed = (confirm) => () => (liveClasses().length ? confirm() : askForFirstClass());

/** @type {Record<string, Record<string, Command>>} */
export const GROUPS = {
  "Fix boxes": {
    remove: {
      title: "Remove the selected, or else all",
      keys: ["Delete", "Backspace"],
      caps: ["Delete"],
      available: hasPicture,
      run: editing.removeSelectedOrAll,
    },
    accept: {
      title: "Accept the selected or pointed at",
      keys: ["Enter"],
      available: () => hasSelection() || state.hovered || state.ghost,
      run: () =>
        state.ghost
          ? addCandidate(state.ghost)
          : editing.accept(state.hovered && !hasSelection() ? [state.hovered] : selectedItems()),
    },
    nextBox: {
      title: "Select the next or previous box",
      keys: ["J", "K"],
      repeats: true,
      run: (key) => stepSelection(key === "J" ? 1 : -1),
    },
    selectAll: { title: "Select all", keys: ["Mod A"], run: () => select(shownItems()) },
    nudge: {
      title: "Nudge by 1 pixel, or by 10",
      keys: [...arrows(), ...arrows("Shift")],
      caps: ["Arrows", "Shift Arrows"],
      available: hasSelection,
      repeats: true,
      run: (key) => editing.reshapeSelected(ALL_EDGES, towards(key, key.startsWith("Shift") ? 10 : 1), nudgeRun()),
    },
    resize: {
      title: "Resize by 1 pixel",
      keys: arrows("Alt"),
      caps: ["Alt Arrows"],
      available: hasSelection,
      repeats: true,
      run: (key) => editing.reshapeSelected([false, false, true, true], towards(key, 1), nudgeRun()),
    },
    copyPrevious: {
      title: "Copy the previous image's boxes",
      keys: ["P"],
      available: hasPicture,
      run: editing.copyPrevious,
    },
    undo: {
      title: "Undo",
      keys: ["Mod Z"],
      available: () => canUndo() || keptBulks().length,
      repeats: true,
      panel: "gallery",
      run: undo,
    },
    redo: { title: "Redo", keys: ["Mod Shift Z", "Mod Y"], available: canRedo, repeats: true, run: editing.redo },
    bulks: { title: "Undo a change to many images", keys: ["Shift Z"], run: showBulks },
    escape: { title: "Cancel or deselect", keys: ["Escape"], run: escape },
  },
  Images: {
    confirm: {
      title: "Accept what is shown and go on",
      keys: ["Space", "D"],
      available: hasImage,
      run: onceNamed(editing.confirm),
    },
    empty: {
      title: "Nothing here: confirm as empty",
      keys: ["X"],
      available: hasPicture,
      run: onceNamed(editing.confirmEmpty),
    },
    skip: { title: "Skip for now", keys: ["S"], available: hasImage, run: editing.skip },
    flag: {
      title: "Flag as unsure",
      keys: ["U"],
      available: hasPicture,
      on: () => Boolean(state.doc?.sheet.flagged),
      run: editing.toggleFlag,
    },
    back: { title: "Back", keys: ["A", "ArrowLeft"], repeats: true, run: back },
    forward: { title: "Forward, confirming nothing", keys: ["ArrowRight"], repeats: true, run: forward },
    stepList: {
      title: "Up or down the list",
      keys: ["ArrowUp", "ArrowDown", "PageUp", "PageDown"],
      caps: ["ArrowUp", "ArrowDown"],
      repeats: true,
      run: (key) => stepInList(key.endsWith("Up") ? "previous" : "next"),
    },
    search: { title: "Search the list", keys: ["/"], run: focusSearch },
    history: { title: "Earlier versions of this image", keys: ["R"], available: hasPicture, run: showHistory },
  },
  Tools: {
    drawTool: toolCommand("draw", "Draw boxes", "B"),
    selectTool: toolCommand("select", "Select boxes or an area", "V"),
    clickTool: toolCommand("click", "One click, one box", "W"),
    alternative: {
      title: "Another box for that click",
      keys: ["N", "Shift N"],
      available: openAlternatives,
      run: (key) => stepAlternative(key === "N" ? 1 : -1),
    },
    findRest: { title: "Find the rest, like those boxed", keys: ["F"], available: hasPicture, run: findRest },
    least: {
      title: "Find fewer or more",
      keys: ["Q", "E"],
      available: () => state.found,
      repeats: true,
      run: (key) => setLeast((state.found?.least ?? 0) + (key === "Q" ? 0.04 : -0.04)),
    },
    offered: {
      title: "Show proposals that came later",
      keys: ["M"],
      available: () => editable()?.offered.length,
      run: () => editing.showOffered(),
    },
  },
  Classes: {
    digit: {
      title: "Class to draw, or of the selected",
      keys: DIGITS,
      caps: ["1", "…", "9", "0"],
      run(key) {
        const entry = liveClasses().at(DIGITS.indexOf(key));
        if (entry) editing.chooseClass(entry.id);
      },
    },
    typeClass: { title: "Find or add a class by name", keys: ["C"], run: typeClass },
    editClass: {
      title: "Rename, recolour, merge, delete",
      keys: ["Shift C"],
      available: () => state.classId,
      run: () => state.classId && showClass(state.classId),
    },
  },
  "What comes next": {
    order: { title: "Choose the order", keys: ["O"], run: showOrder },
    moreLike: { title: "More like this image or box", keys: ["Shift F"], available: hasPicture, run: moreLikeThis },
    empties: { title: "Grid of likely empty images", keys: ["Shift X"], run: showEmpties },
    confirmEmpties: {
      title: "Confirm that grid as empty",
      keys: ["X"],
      available: isGridOpen,
      panel: "empties",
      run: confirmGrid,
    },
    labelRest: { title: "Label the rest", keys: ["Shift L"], run: () => showJob("rest") },
    mistakes: { title: "Find label mistakes", keys: ["Shift M"], run: () => showJob("mistakes") },
    fixSuspect: { title: "Fix a mistake as the model would", keys: ["Y"], available: openSuspect, run: fixSuspect },
    leaveReview: { title: "Leave the review", keys: ["Shift Q"], available: () => state.review, run: leaveReview },
  },
  View: {
    zoomIn: {
      title: "Zoom in",
      keys: ["+", "="],
      caps: ["+"],
      available: hasPicture,
      repeats: true,
      run: () => zoomBy(1.4),
    },
    zoomOut: { title: "Zoom out", keys: ["-"], available: hasPicture, repeats: true, run: () => zoomBy(1 / 1.4) },
    fit: { title: "Fit the image, or the selection", keys: ["Z"], available: hasPicture, run: fit },
    pan: {
      title: "Pan, with nothing selected",
      keys: arrows("Shift"),
      caps: ["Shift Arrows"],
      repeats: true,
      run: (key) => panBy(towards(key, -PAN_PIXELS)),
    },
    hide: switchCommand("boxesHidden", "Hide the boxes", "H"),
    guides: switchCommand("guides", "Crosshair guides", "G"),
    adjust: { title: "Brightness and contrast", keys: ["I"], run: toggleAdjustments },
    sidebar: { title: "Show or hide the side panel", keys: ["L"], run: toggleSidebar },
    theme: { title: "Light or dark theme", keys: ["T"], run: toggleTheme },
  },
  Project: {
    gallery: {
      title: "Review the boxes of a class",
      keys: ["Shift R"],
      available: () => state.classId,
      run: showGallery,
    },
    progress: { title: "Progress", keys: ["Shift P"], run: showProgress },
    export: { title: "Export the labels", keys: ["Shift E"], run: () => showExport(false) },
    team: { title: "Team: who did what", keys: ["Shift T"], available: () => state.name, run: showTeam },
    help: { title: "Help", keys: ["?", "F1"], run: () => showHelp(GROUPS) },
  },
};

/** @type {Record<string, Command>} */
export const COMMANDS = Object.assign({}, ...Object.values(GROUPS));

/** @param {Command} command */
export const isAvailable = (command) => !command.available || Boolean(command.available());

/** Whether the control that has the focus needs this key for itself. @param {EventTarget | null} target @param {string} key */
function belongsTo(target, key) {
  if (target instanceof HTMLInputElement && target.type === "range") return /Arrow|Page/.test(key);
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return true;
  return target instanceof Element && target.matches("button, summary") && (key === "Space" || key === "Enter");
}

export function startKeyboard() {
  addEventListener("keydown", (event) => {
    const key = keyName(event);
    const dialog = [...document.querySelectorAll("dialog")].at(-1);
    if (!dialog && belongsTo(event.target, key)) return;
    const bound = Object.values(COMMANDS).filter(
      ({ keys, panel }) => keys.includes(key) && (!dialog || (panel && dialog.classList.contains(panel))),
    );
    const command = bound.find(isAvailable);
    if (bound.length) event.preventDefault();
    if (command && (command.repeats || !event.repeat)) attempt(() => command.run(key));
  });
}
