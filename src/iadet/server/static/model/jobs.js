/** The model's long jobs: labelling the rest, and checking the done images. */

/** @import {Job} from "../types.js" */

import { api } from "../api.js";
import { plural } from "../words.js";
import { catchUp } from "./bulk.js";
import { flush } from "./saving.js";
import { changed, notify, state } from "./state.js";

let questions = 0;
/** A poll waits for it, or its news of the job before would overtake that of the start. @type {Promise<unknown>} */
let starting = Promise.resolve();

/** A poll's answer that was overtaken by a later one would bring an ended job back. @param {Promise<Job | null>} answer */
async function follow(answer) {
  const question = ++questions;
  const job = await answer;
  if (question !== questions || JSON.stringify(job) === JSON.stringify(state.job)) return;
  state.job = job;
  changed("job");
}

/** @param {Job["kind"]} kind */
export const runningJob = (kind) => (state.job?.kind === kind && state.job.state === "running" ? state.job : null);

export const refreshJob = () => Promise.allSettled([starting]).then(() => follow(api.job()));
export const cancelJob = () => follow(api.cancelJob());

/** @param {Job["kind"]} kind */
export async function startJob(kind) {
  await flush();
  await (starting = follow(api.startJob(kind)));
}

export async function undoLabelRest() {
  const { images } = await api.undoLabelRest();
  await catchUp();
  notify(`Took the model's labels off ${plural(images, "image")}. What you accepted stays.`);
}
