/** The user's own changes, across images. What the model adds is never among them. */

/** @import {Bulk, Sheet} from "../types.js" */
/** @typedef {{id: number, before: Sheet, after: Sheet, run?: string}} Edit Edits of one `run` are undone as one. */
/** @typedef {Edit | Bulk} Step */

const MOST_STEPS = 500;

/** @type {Step[]} */
let past = [];
/** @type {Edit[]} */
let future = [];

export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

/** @param {Step} step */
export function record(step) {
  const last = past.at(-1);
  if (last && "id" in last && "id" in step && step.run && step.run === last.run && !future.length)
    last.after = step.after;
  else past = [...past.slice(1 - MOST_STEPS), step];
  future = [];
}

export const nextUndo = () => past.at(-1);
export const nextRedo = () => future.at(-1);

export function stepBack() {
  const step = past.pop();
  if (step && "id" in step) future.push(step);
}

export function stepForward() {
  past.push(...future.splice(-1));
}

/** Someone else changed the image, and undoing an older step would wipe out their work. @param {number} id */
export function forgetImage(id) {
  past = past.filter((step) => !("id" in step && step.id === id));
  future = future.filter((step) => step.id !== id);
}

/** @param {number} batch */
export function forgetBatch(batch) {
  past = past.filter((step) => !("batch" in step && step.batch === batch));
}
