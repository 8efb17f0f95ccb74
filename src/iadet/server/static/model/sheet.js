/** Every edit of an image, as a function from one sheet to the next. */

/** @import {Item, Sheet, View} from "../types.js" */

import { liveId, toItems } from "./classes.js";
import { apartFrom } from "./geometry.js";

/** @param {View} view @returns {Sheet} */
export function sheetOf(view) {
  const { state, flagged } = view;
  return {
    boxes: toItems(view.boxes),
    proposals: toItems(view.proposals),
    decided: toItems(view.rejected),
    removed: [],
    state,
    flagged,
  };
}

/** @param {Item[]} list @param {Item[]} items @returns {[Item[], Item[]]} those among `items`, and the rest */
function split(list, items) {
  const keys = new Set(items.map((item) => item.key));
  return [list.filter((item) => keys.has(item.key)), list.filter((item) => !keys.has(item.key))];
}

/** @param {Item} item @returns {Item} */
export const accepted = ({ score: _score, ...item }) => ({ ...item, origin: "accepted" });

/** @param {Item} item @returns {Item} */
export const edited = ({ score: _score, ...item }) => ({
  ...item,
  origin: item.origin === "drawn" ? "drawn" : "edited",
});

/**
 * `items` become boxes, each in the place of the box or proposal of its key. No proposal is left over one of them.
 * @param {Sheet} sheet @param {Item[]} items @returns {Sheet}
 */
export function withBoxes(sheet, items) {
  const boxes = new Map([...sheet.boxes, ...items].map((item) => [item.key, item]));
  const proposals = apartFrom(split(sheet.proposals, items)[1], items);
  const decided = [...sheet.decided, ...split(sheet.proposals, proposals)[1]];
  return { ...sheet, boxes: [...boxes.values()], proposals, decided };
}

/** Those of `items` that are proposals become boxes; their neighbours stay proposed. @param {Sheet} sheet @param {Item[]} items @returns {Sheet} */
export function withAccepted(sheet, items) {
  const [taken, proposals] = split(sheet.proposals, items);
  if (!taken.length) return sheet;
  return {
    ...sheet,
    boxes: [...sheet.boxes, ...taken.map(accepted)],
    proposals,
    decided: [...sheet.decided, ...taken],
  };
}

/** @param {Sheet} sheet @param {Item[]} items @returns {Sheet} */
export function without(sheet, items) {
  if (!items.length) return sheet;
  const [turnedDown, proposals] = split(sheet.proposals, items);
  return {
    ...sheet,
    boxes: split(sheet.boxes, items)[1],
    proposals,
    decided: [...sheet.decided, ...turnedDown],
    removed: [...sheet.removed, ...items],
  };
}

/** Clearing the lot says nothing against any one box, so none joins `removed`. @param {Sheet} sheet @returns {Sheet} */
export function cleared(sheet) {
  const all = [...sheet.boxes, ...sheet.proposals];
  return all.length ? { ...without(sheet, all), removed: sheet.removed } : sheet;
}

/** Accepting a proposal of a deleted class would bring the class back. @param {Sheet} sheet @returns {Sheet} */
export function withoutDeletedClasses(sheet) {
  const proposals = sheet.proposals.filter((item) => liveId(item.classId));
  return proposals.length < sheet.proposals.length ? { ...sheet, proposals } : sheet;
}

/** @param {Sheet} sheet @returns {Sheet} */
export const confirmed = (sheet) => ({ ...withAccepted(sheet, sheet.proposals), state: "done" });

/** The proposals that were decided and have no box on them now, however that came about. @param {Sheet} sheet */
export const rejectedIn = (sheet) => apartFrom(sheet.decided, sheet.boxes);
