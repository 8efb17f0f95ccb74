/** The images that the page holds, and how news from the server reaches them. */

/** @import {Doc, Item, View} from "../types.js" */

import { api } from "../api.js";
import { classOf, meetClassesOf, toItems } from "./classes.js";
import { apartFrom } from "./geometry.js";
import { sheetOf, withoutDeletedClasses } from "./sheet.js";
import { changed, notify, state } from "./state.js";
import { forgetImage } from "./undo.js";

const MOST_DOCS = 600;

/** @type {Map<number, Doc>} */
const docs = new Map();

/** Those that the user's own bulk edit may have changed. @type {Set<number>} */
let expired = new Set();

/** @param {number} id */
export const heldDoc = (id) => docs.get(id);

/** The held image, unless it has to be fetched. @param {number} id */
export const readyDoc = async (id) => (!expired.has(id) && docs.get(id)) || loadDoc(id);

export function expireDocs() {
  expired = new Set(docs.keys());
}

/** Equal for two versions that hold the same boxes. @param {Item[]} boxes */
export const signature = (boxes) => boxes.map((item) => `${classOf(item.classId).id}:${item.box}`).join(" ");

/** @param {View} view */
export const meetClassesIn = (view) => meetClassesOf(view.boxes, view.proposals, view.candidates, view.rejected);

/** Fetch an image, or bring a held one up to date. @param {number} id */
export async function loadDoc(id) {
  const { stamp = 0, revision } = docs.get(id) ?? {};
  const view = await api.image(id);
  await meetClassesIn(view);
  const doc = docs.get(id) ?? hold(view);
  doc.upcoming = view.upcoming;
  // A lower revision is no stale answer if the image has stood still since the question: a backup was restored.
  const isNews = view.revision >= doc.revision || revision === doc.revision;
  if (doc.stamp === stamp && !doc.tasks.size && isNews) absorb(doc, view, expired.delete(id));
  return doc;
}

/** @param {View} view */
function hold(view) {
  const sheet = sheetOf(view);
  /** @type {Doc} */
  const doc = {
    id: view.id,
    view,
    revision: view.revision,
    sheet,
    candidates: [],
    offered: [],
    upcoming: [],
    tasks: new Set(),
    known: [signature(sheet.boxes)],
    stamp: 0,
    conflict: null,
    failure: null,
  };
  docs.set(doc.id, doc);
  const oldest = docs.size > MOST_DOCS && [...docs.values()].find((other) => other !== state.doc && !other.tasks.size);
  if (oldest) {
    docs.delete(oldest.id);
    forgetImage(oldest.id);
  }
  return doc;
}

/** Make `view` the version that further edits build on. @param {Doc} doc @param {View} view */
export function rebase(doc, view) {
  doc.view = view;
  doc.revision = view.revision;
  doc.known = [signature(toItems(view.boxes))];
}

/** @param {Doc} doc @param {View} view @param {boolean} ownChange */
function absorb(doc, view, ownChange) {
  const onStage = doc === state.doc;
  if (onStage && state.gesture) return;
  if (view.revision !== doc.revision) {
    rebase(doc, view);
    doc.sheet = sheetOf(view);
    forgetImage(doc.id);
    if (onStage && !ownChange) notify("This image was changed elsewhere. You now see that version.");
  } else if (doc.sheet.state !== view.state || doc.sheet.flagged !== view.flagged) {
    doc.sheet = { ...doc.sheet, state: view.state, flagged: view.flagged };
  }
  doc.view = view;
  doc.sheet = withoutDeletedClasses(doc.sheet);
  if (!onStage || !state.ghost) doc.candidates = toItems(view.candidates);
  // Proposals are replaced only on an image that nobody has worked on, and in sight only by the user's own doing.
  const { boxes, proposals, decided, removed } = doc.sheet;
  if ((!onStage || ownChange) && view.state === "unseen")
    doc.sheet = { ...doc.sheet, proposals: toItems(view.proposals) };
  else doc.offered = apartFrom(toItems(view.proposals), [...boxes, ...proposals, ...decided, ...removed]);
  if (onStage) changed("sheet");
}
