/** The model's help inside an image: one click for one box, weak candidates, and finding the rest. */

/** @import {Item, Point, Sheet, WireBox} from "../types.js" */

import { api } from "../api.js";
import { NEEDS_MODEL } from "../words.js";
import { classOf, meetClassesOf, nameOf, toItems } from "./classes.js";
import { edit, showOffered } from "./editing.js";
import { apartFrom, borderDistance, clamp, contains } from "./geometry.js";
import { flush } from "./saving.js";
import { accepted, rejectedIn, withBoxes } from "./sheet.js";
import { editable, hasModel, notify, state, viewport } from "./state.js";

/** A wrong box costs one click and a missing one two, so a box is worth showing from this chance up. */
const WORTH_SHOWING = 1 / 3;
const POINTER_AT_REST_MS = 700;
/** In screen pixels. A border that came up this near would take the next click for its handle. */
const POINTER_ROOM = 10;
/** A removed box that overlaps a kept one this much was a bad try at a real object. */
const RETRIED_IOU = 0.3;

/** @param {Promise<{boxes: WireBox[]}>} answer */
async function itemsOf(answer) {
  const { boxes } = await answer;
  await meetClassesOf(boxes);
  return toItems(boxes);
}

/** Why the model gave nothing, or else `otherwise`. @param {string} otherwise */
function explainSilence(otherwise) {
  if (!hasModel()) notify(NEEDS_MODEL);
  else notify(state.doc?.view.predicted ? otherwise : "The model has not seen this image yet. Try again in a moment.");
}

/** @param {Point} point @param {number} classId */
export async function boxAt(point, classId) {
  const doc = editable();
  if (!doc) return;
  state.asking++;
  // The server passes over proposals that it takes to be on screen, such as one just removed.
  const saved = rejectedIn(doc.sheet).length ? flush() : Promise.resolve();
  const asked = saved.then(() => api.suggest(doc.id, nameOf(classId), point));
  const answers = await itemsOf(asked).finally(() => state.asking--);
  if (editable() !== doc) return;
  const items = apartFrom(answers, doc.sheet.boxes, 0.7);
  if (!items.length)
    return answers.length
      ? notify("That object has a box already.")
      : explainSilence("The model finds no object there.");
  showAlternative({ items, index: 0, before: doc.sheet });
}

/** Each is put on the sheet as it was before the click, so a wrong one displaces no proposal for good. @param {{items: Item[], index: number, before: Sheet}} choice */
function showAlternative({ items, index, before }) {
  edit(() => withBoxes(before, [accepted(items[index])]), { run: `click ${items[0].key}` });
  state.alternatives = state.doc && { items, index, before, after: state.doc.sheet };
}

/** The other answers to the last click, until anything else changes. */
export function openAlternatives() {
  const { alternatives, doc } = state;
  return alternatives && alternatives.items.length > 1 && alternatives.after === doc?.sheet ? alternatives : null;
}

/** @param {number} step */
export function stepAlternative(step) {
  const open = openAlternatives();
  if (open) showAlternative({ ...open, index: (open.index + step + open.items.length) % open.items.length });
}

/** The best weak candidate around a point. @param {Point} point */
export function candidateAt(point) {
  const doc = editable();
  if (!doc || state.boxesHidden) return null;
  const { boxes, proposals, removed } = doc.sheet;
  const around = doc.candidates.filter((item) => contains(item.box, point));
  return (
    apartFrom(around, [...boxes, ...proposals, ...removed])
      .sort((a, b) => (b.score ?? 0) - (a.score ?? 0))
      .at(0) ?? null
  );
}

/** @param {Item} candidate */
export const addCandidate = (candidate) => edit((sheet) => withBoxes(sheet, [accepted(candidate)]));

/** Whether the model has replaced its prediction since the search. What was found stays until the user asks again. */
export function hasLookedAgain() {
  const { doc, found } = state;
  return Boolean(doc && found && doc.view.proposals.some(({ box }) => !found.basis.has(`${box}`)));
}

/** Propose what looks like the boxes of the current class, or if it has none here, of the class boxed last. */
export async function findRest() {
  const doc = editable();
  if (!doc) return;
  const { boxes, removed } = doc.sheet;
  const model = boxes.find((item) => classOf(item.classId).id === state.classId) ?? boxes.at(-1);
  if (!model) return notify("Box one or two objects first. The rest are found by their likeness to those.");
  const classId = classOf(model.classId).id;
  /** @param {Item[]} items */
  const ofClass = (items) => items.filter((item) => classOf(item.classId).id === classId).map((item) => item.box);
  const items = await itemsOf(
    api.similar(doc.id, nameOf(classId), ofClass(boxes), ofClass(apartFrom(removed, boxes, RETRIED_IOU))),
  );
  if (editable() !== doc) return;
  // A first rough prediction comes before the close look that a search needs.
  if (!items.length)
    return explainSilence("The model finds nothing like these. If the image has only just come up, try again shortly.");
  const basis = new Set(doc.view.proposals.map(({ box }) => `${box}`));
  const found = { classId, items, least: state.found?.least ?? WORTH_SHOWING, basis };
  state.found = found;
  state.boxesHidden = false;
  setLeast(found.least);
}

/** Propose those of the found objects that score `least` or more. @param {number} least */
export function setLeast(least) {
  const { found } = state;
  if (!found) return;
  found.least = clamp(least, 0.02, 0.98);
  const search = `find ${found.items[0].key}`;
  edit(
    (sheet) => {
      const others = sheet.proposals.filter((item) => classOf(item.classId).id !== found.classId);
      const taken = new Set(sheet.boxes.map(({ key }) => key));
      const likely = found.items.filter((item) => !taken.has(item.key) && (item.score ?? 0) >= found.least);
      return { ...sheet, proposals: [...others, ...apartFrom(likely, [...sheet.boxes, ...sheet.removed, ...others])] };
    },
    { run: search },
  );
}

/** Late proposals come by themselves only to a stage that has none, and never under a working pointer. */
export function admitLateProposals() {
  const doc = editable();
  if (
    !doc?.offered.length ||
    doc.sheet.proposals.length ||
    doc.sheet.decided.length ||
    state.found ||
    openAlternatives()
  )
    return;
  const { gesture, selection, pointer, pressedAt, movedAt } = state;
  // Someone who has begun to draw is aiming at the next object whenever the pointer moves.
  const activeAt = doc.sheet.boxes.length ? Math.max(pressedAt, movedAt) : pressedAt;
  const room = POINTER_ROOM / viewport().scale;
  const inTheWay = pointer && doc.offered.some(({ box }) => borderDistance(box, pointer) < room);
  if (!gesture && !selection.size && !inTheWay && performance.now() - activeAt > POINTER_AT_REST_MS) showOffered(true);
}
