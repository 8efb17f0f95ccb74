/** What the user does to the image on the stage. Each action is one step of undo, and is saved. */

/** @import {Corners, Doc, Edges, Item, Point, Sheet} from "../types.js" */

import { plural } from "../words.js";
import { undoBulk } from "./bulk.js";
import { classOf, liveId, newKey } from "./classes.js";
import { heldDoc } from "./docs.js";
import { apartFrom, area, between, reshaped } from "./geometry.js";
import { advance, previousDoc, revisit } from "./navigation.js";
import { clearOfSuspicion } from "./reviews.js";
import { put } from "./saving.js";
import { cleared, confirmed, edited, withAccepted, withBoxes, without } from "./sheet.js";
import { changed, editable, notify, select, selectedItems, state } from "./state.js";
import * as steps from "./undo.js";

/** Less than it takes to notice that something has appeared. */
const REACTION_MS = 250;
let proposalsCameAt = -Infinity;

/** @param {(sheet: Sheet, doc: Doc) => Sheet} change @param {{run?: string, confirm?: boolean}} [options] */
export function edit(change, { run, confirm } = {}) {
  const doc = editable();
  if (!doc) return;
  const before = doc.sheet;
  let after = change(before, doc);
  if (after === before) return;
  if (after.boxes !== before.boxes && after.state !== "done") after = { ...after, state: "in_progress" };
  if (after.boxes !== before.boxes) state.boxesHidden = false;
  steps.record({ id: doc.id, before, after, run });
  put(doc, after, confirm);
}

/** @param {Corners} box @param {number} classId */
export function draw(box, classId) {
  edit((sheet) => withBoxes(sheet, [{ key: newKey(), classId, box, origin: "drawn" }]));
}

/** @param {Item[]} items */
export const remove = (items) => edit((sheet) => without(sheet, items));

export function removeSelectedOrAll() {
  const selected = selectedItems();
  if (selected.length) return remove(selected);
  const count = editable()?.sheet.boxes.length;
  edit(cleared);
  if (count) notify(`Removed ${plural(count, "box")}.`, undoOffer());
}

/** @param {Item[]} items */
export function accept(items) {
  edit((sheet) => withAccepted(sheet, items));
  select([]);
}

/** @param {Edges} edges @param {Point} shift @param {string} [run] */
export function reshapeSelected(edges, shift, run) {
  edit((sheet, doc) => withBoxes(sheet, reshaped(selectedItems(), edges, shift, doc.view).map(edited)), { run });
}

/** The class of the selection if there is one, else of the boxes drawn next. @param {number} classId */
export function chooseClass(classId) {
  const selected = selectedItems();
  const others = selected.filter((item) => classOf(item.classId).id !== classId);
  if (others.length)
    edit((sheet) =>
      withBoxes(
        sheet,
        others.map((item) => edited({ ...item, classId })),
      ),
    );
  if (!selected.length) state.classId = classId;
  changed("classes");
}

/** The previous image's boxes, in proportion if its size differs. They come selected, ready to be moved. */
export function copyPrevious() {
  const source = previousDoc();
  const doc = editable();
  if (!doc) return;
  if (!source?.sheet.boxes.length) return notify("The previous image has no boxes to copy.");
  const [across, down] = [doc.view.width / source.view.width, doc.view.height / source.view.height];
  /** @type {Item[]} */
  const copies = source.sheet.boxes.map(({ classId, box: [x1, y1, x2, y2] }) => {
    return {
      key: newKey(),
      classId,
      box: between([x1 * across, y1 * down], [x2 * across, y2 * down], doc.view),
      origin: "drawn",
    };
  });
  const added = apartFrom(copies, doc.sheet.boxes).filter((item) => area(item.box) > 0 && liveId(item.classId));
  if (!added.length) return notify("Those boxes are here already.");
  edit((sheet) => withBoxes(sheet, added));
  select(added);
}

/** Put the proposals that came late on the stage. This is the model's doing, so it is no step of undo. */
export function showOffered(unasked = false) {
  const doc = editable();
  if (!doc) return;
  const { boxes, proposals, decided, removed } = doc.sheet;
  doc.sheet = {
    ...doc.sheet,
    proposals: [...proposals, ...apartFrom(doc.offered, [...boxes, ...proposals, ...decided, ...removed])],
  };
  doc.offered = [];
  if (unasked) proposalsCameAt = performance.now();
  changed("sheet");
}

/** Accept what is shown, and go on. */
export async function confirm() {
  if (state.loading || !state.doc) return;
  if (state.pressed || state.asking) return notify("Your click was not finished. Look, then confirm again.");
  if (performance.now() - proposalsCameAt < REACTION_MS)
    return notify("Proposals have just arrived. Look, then confirm again.");
  if (state.boxesHidden && state.doc.sheet.proposals.length) {
    state.boxesHidden = false;
    changed("sheet");
    return notify("These proposals were hidden. Look, then confirm again.");
  }
  edit(confirmed, { confirm: true });
  clearOfSuspicion(state.doc);
  await advance();
}

export async function confirmEmpty() {
  const count = editable()?.sheet.boxes.length;
  edit((sheet) => confirmed(cleared(sheet)), { confirm: true });
  if (count) notify(`Removed ${plural(count, "box")}, and confirmed the image as empty.`, undoOffer());
  await advance();
}

export async function skip() {
  edit((sheet) => (sheet.state === "done" ? sheet : { ...sheet, state: "skipped" }));
  await advance();
}

export const toggleFlag = () => edit((sheet) => ({ ...sheet, flagged: !sheet.flagged }));

/** @param {() => steps.Step | undefined} peek @param {"before" | "after"} side @param {() => void} step */
async function replay(peek, side, step) {
  const next = peek();
  if (!next || state.loading) return;
  if ("batch" in next) return undoBulk(next);
  await revisit(next.id);
  const doc = heldDoc(next.id);
  if (!doc || doc !== state.doc || peek() !== next) return;
  step();
  state.gesture = state.alternatives = state.found = null;
  put(doc, next[side]);
}

export const undo = () => replay(steps.nextUndo, "before", steps.stepBack);
export const redo = () => replay(steps.nextRedo, "after", steps.stepForward);

/** A way to undo the step just taken, which lapses once another follows it. */
function undoOffer() {
  const step = steps.nextUndo();
  return { title: "Undo", run: () => (steps.nextUndo() === step ? undo() : notify("Undo the later changes first.")) };
}
