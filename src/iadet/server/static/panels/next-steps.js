/** The foot of the side panel: the order, the model's jobs and the team, each with how it stands. */

import { element, nextFrame, write } from "../dom.js";
import { runningJob } from "../model/jobs.js";
import { on, state } from "../model/state.js";
import { orderWords, percent } from "../words.js";

/** @param {string} id */
const part = (id) => element(id, HTMLElement);

function update() {
  const { order, name } = state;
  write(part("order-name"), !order ? "" : order.like_image ? "Like your example" : orderWords(order.name).title);
  part("empties").hidden = !order?.mostly_empty;
  for (const kind of /** @type {const} */ (["rest", "mistakes"])) {
    const job = runningJob(kind);
    write(part(`${kind}-job`), !job ? "" : job.total ? percent(job.done / job.total) : "Waiting…");
  }
  part("team").hidden = !name;
  write(part("own-name"), name ?? "");
}

export const startNextSteps = () => on(["order", "job", "status"], nextFrame(update));
