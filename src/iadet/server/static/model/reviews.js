/** The two review queues: the model's boxes, least sure first, and likely label mistakes. */

/** @import {Doc, Job, Mistake, Review, Stop, Suspect} from "../types.js" */

import { api } from "../api.js";
import { catchUp } from "./bulk.js";
import { classOf, meetClassesOf, toItems } from "./classes.js";
import { edit } from "./editing.js";
import { apartFrom } from "./geometry.js";
import { open, prepare, serveNext } from "./navigation.js";
import { flush } from "./saving.js";
import { accepted, edited, withBoxes, without } from "./sheet.js";
import { attempt, changed, editable, ignoreRefusal, notify, state } from "./state.js";
import { nextRedo, nextUndo } from "./undo.js";
import { bringClose } from "./viewing.js";

const PAGE = 100;

/** By the step of undo that confirmed the image. @type {WeakMap<object, {doc: Doc, inForce: boolean}>} */
const dismissals = new WeakMap();
/** The server hears of them in the order that they were made and undone. */
let told = Promise.resolve();

/** @param {Mistake} mistake @returns {Stop} */
function stopAt({ image_id, reason, label, box, proposal }) {
  const [doubted, better] = toItems([{ label, box }, ...(proposal ? [proposal] : [])]);
  return { id: image_id, suspect: { reason, doubted, better } };
}

/** @param {Job["kind"]} kind @param {number} offset @returns {Promise<{total: number, stops: Stop[]}>} */
async function pageOf(kind, offset) {
  if (kind === "rest") {
    const { total, images } = await api.modelBoxes({ offset, limit: PAGE });
    return { total, stops: images.map(({ id }) => ({ id })) };
  }
  const { total, mistakes } = await api.mistakes({ offset, limit: PAGE });
  await meetClassesOf(
    mistakes,
    mistakes.flatMap(({ proposal }) => proposal ?? []),
  );
  return { total, stops: mistakes.map(stopAt) };
}

/** The server's queue shrinks as images are dealt with, so it is read from its start, past those met before. @param {Review} review */
async function extend(review) {
  await flush();
  for (let offset = 0, fresh = 0; !fresh; offset += PAGE) {
    const { total, stops } = await pageOf(review.kind, offset);
    if (!stops.length) return;
    const met = new Set(review.stops.map(({ id }) => id));
    const added = stops.filter(({ id }) => !met.has(id));
    review.stops.push(...added);
    review.total = Math.max(review.total, total, review.stops.length);
    fresh = added.length;
  }
}

/** Where the image on the stage stands in the review, or -1. */
export const placeInReview = () => state.review?.stops.findIndex(({ id }) => id === state.doc?.id) ?? -1;

/** @param {Review} review @param {number} index */
async function visit(review, index) {
  if (index >= review.stops.length) await extend(review);
  if (review !== state.review) return;
  const stop = review.stops.at(index);
  if (!stop) {
    notify(index ? "That was the last image to review." : "There is nothing to review.");
    return serveNext();
  }
  review.at = index;
  await open(stop.id);
  const suspect = openSuspect();
  if (suspect) bringClose(suspect.doubted.box);
  const next = review.stops.at(index + 1);
  if (next) prepare(next.id).catch(ignoreRefusal);
}

/** @param {Job["kind"]} kind */
export async function startReview(kind) {
  await flush();
  await catchUp();
  const review = { kind, stops: [], total: 0, at: 0 };
  Object.assign(state, { review, followsList: false });
  await visit(review, 0);
}

/** From an image outside the review, that is the one at which it was left. @param {Review} review */
export const goOnInReview = (review) => visit(review, placeInReview() < 0 ? review.at : placeInReview() + 1);

/** The suspect of the image on the stage, with the saved box in doubt, until the person changes that. @returns {Suspect | null} */
export function openSuspect() {
  const suspect = state.review?.stops[placeInReview()]?.suspect;
  if (!suspect || !state.doc) return null;
  const { boxes } = state.doc.sheet;
  const { reason, doubted } = suspect;
  if (reason === "missing") {
    const ofClass = boxes.filter(({ classId }) => classOf(classId) === classOf(doubted.classId));
    return apartFrom([doubted], ofClass).length ? suspect : null;
  }
  // The checker rounds its corners.
  const saved = boxes.find(
    ({ classId, box }) =>
      classOf(classId) === classOf(doubted.classId) && box.every((edge, at) => Math.abs(edge - doubted.box[at]) < 0.02),
  );
  return saved ? { ...suspect, doubted: saved } : null;
}

export function fixSuspect() {
  const suspect = openSuspect();
  if (!suspect) return;
  const { reason, doubted, better = doubted } = suspect;
  const change = reason === "loose" ? { box: better.box } : { classId: better.classId };
  edit((sheet) =>
    reason === "stray"
      ? without(sheet, [doubted])
      : withBoxes(sheet, [reason === "missing" ? accepted(better) : edited({ ...doubted, ...change })]),
  );
}

/** Confirming an image with its suspect unchanged says that the label is right. @param {Doc} doc */
export function clearOfSuspicion(doc) {
  const step = nextUndo();
  if (!step || !editable() || !openSuspect()) return;
  dismissals.set(step, { doc, inForce: false });
  followDismissals();
}

/** A dismissal is undone and redone with the confirmation that made it. */
export function followDismissals() {
  for (const [step, inForce] of /** @type {const} */ ([
    [nextUndo(), true],
    [nextRedo(), false],
  ])) {
    const dismissal = step && dismissals.get(step);
    if (!dismissal || dismissal.inForce === inForce) continue;
    dismissal.inForce = inForce;
    told = told.finally(() => attempt(() => tell(dismissal.doc, inForce)));
  }
}

/** @param {Doc} doc @param {boolean} isRight */
async function tell(doc, isRight) {
  await flush();
  if (!isRight) {
    await api.undoDismissals(doc.id);
    notify("This image is a possible mistake again.");
  } else if (!doc.tasks.size) await api.dismissMistake(doc.id, doc.revision);
}

export async function undoDismissals() {
  await told;
  await api.undoDismissals();
  changed("job");
}

export async function leaveReview() {
  state.review = null;
  changed("sheet");
  await serveNext();
}
