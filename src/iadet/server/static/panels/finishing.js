/** Having the model label the rest, or check the labels: starting, following and ending the job, and what it found. */

/** @import {Child} from "../dom.js" */
/** @import {Job} from "../types.js" */
/** @typedef {{summary: string, start: string | false, toReview: number, others?: Child[]}} Findings */

import { api } from "../api.js";
import { button, fill, html, write } from "../dom.js";
import { cancelJob, refreshJob, runningJob, startJob, undoLabelRest } from "../model/jobs.js";
import { startReview, undoDismissals } from "../model/reviews.js";
import { flush } from "../model/saving.js";
import { attempt, hasModel, notify, on, state } from "../model/state.js";
import { capitalised, number, percent, plural } from "../words.js";
import { openDialog } from "./dialog.js";
import { showExport } from "./export.js";

/** @param {() => void} close @returns {Promise<Findings>} */
async function restFindings(close) {
  const { labelled, unlabelled, total } = await api.modelBoxes({ limit: 0 });
  const start = unlabelled ? `Label ${plural(unlabelled, "image")}` : labelled > 0 && "Label again";
  if (!labelled) return { summary: start ? "" : "No image is left to label.", start, toReview: 0 };
  const exportAll = () => {
    close();
    return showExport(true);
  };
  return {
    summary: `The model has labelled ${plural(labelled, "image")}, and found objects in ${number(total)}.`,
    start,
    toReview: total,
    others: [button("Undo all", undoLabelRest, "danger"), total > 0 && button("Export…", exportAll)],
  };
}

/** @returns {Promise<Findings>} */
async function mistakeFindings() {
  const { checked, total, dismissed } = await api.mistakes({ limit: 0 });
  if (!checked) return { summary: "", start: "Check the done images", toReview: 0 };
  const doubts = total ? `${number(total)} may hold a mistake` : "none is left to review";
  const caution = total > 1 ? " The later ones are often the model's own errors." : "";
  return {
    summary: `Of ${plural(checked, "image")} checked, ${doubts}.${caution}`,
    start: "Check again",
    toReview: total,
    others: [dismissed > 0 && button(`Bring back ${number(dismissed)} found right`, undoDismissals)],
  };
}

const JOBS = {
  rest: {
    title: "Label the rest",
    about:
      "The model labels every image that is left. Its boxes stay proposals: they never teach it, and are exported only if you ask.",
    review: "Review, least sure first",
    ended: "The model has labelled the rest.",
    findings: restFindings,
  },
  mistakes: {
    title: "Find label mistakes",
    about:
      "A fresh model that never saw an image's labels looks for missing, stray, loose and wrong-class boxes in it. Nothing changes unless you say so.",
    review: "Review, likeliest first",
    ended: "The done images have been checked.",
    findings: mistakeFindings,
  },
};

/** Brings the open panel up to date. @type {(() => Promise<void>) | null} */
let updateOpen = null;

/** @param {Job["kind"]} kind */
function obstacleTo(kind) {
  const { job } = state;
  if (!hasModel()) return "No model is running, so this cannot be started.";
  return job?.state === "running" && job.kind !== kind && `The model is busy with “${JOBS[job.kind].title}”.`;
}

/** @param {Job["kind"]} kind */
export async function showJob(kind) {
  const { title, about, review, findings } = JOBS[kind];
  const [bar, stage] = [html("progress", { "aria-label": title }), html("span", { class: "grow facts" })];
  const running = html(
    "div",
    { class: "stack" },
    bar,
    html("div", { class: "row" }, stage, button("Cancel", cancelJob)),
    html("p", { class: "facts" }, "You can close this and go on labelling. If you cancel, what is done so far stays."),
  );
  const content = html("div", { class: "stack" });

  /** @param {Findings} found */
  function present({ summary, start, toReview, others = [] }) {
    const obstacle = obstacleTo(kind);
    const failure = state.job?.kind === kind && state.job.state === "failed" && state.job.message;
    const begin = () => {
      close();
      return startReview(kind);
    };
    const actions = [
      start && !obstacle && button(start, () => startJob(kind), toReview ? "" : "primary"),
      toReview > 0 && button(review, begin, "primary"),
    ];
    fill(
      content,
      failure && html("p", { class: "alarm", role: "alert" }, `It stopped: ${failure}`),
      html("p", { class: "aside", role: "status" }, [summary, obstacle].filter(Boolean).join(" ")),
      html("div", { class: "row" }, ...others, html("span", { class: "grow" }), ...actions),
    );
  }

  async function update() {
    const job = runningJob(kind);
    if (job) {
      if (!running.isConnected) fill(content, running);
      if (job.total) bar.value = job.done / job.total;
      else bar.removeAttribute("value");
      write(stage, `${capitalised(job.stage)}${job.total ? `: ${percent(job.done / job.total)}` : "…"}`);
    } else {
      const found = await findings(close);
      if (!runningJob(kind)) present(found);
    }
    if (document.activeElement === document.body) dialog.focus();
  }

  const { dialog, close, closed } = openDialog(title, "picker job", html("p", {}, about), content);
  await flush();
  await attempt(() => refreshJob().then(update));
  updateOpen = update;
  await closed;
  if (updateOpen === update) updateOpen = null;
}

export function startJobNews() {
  let wasRunning = false;
  on(["job", "bulk"], () => updateOpen && attempt(updateOpen));
  on(["job"], () => {
    const { job } = state;
    if (job && wasRunning && !updateOpen && ["done", "failed"].includes(job.state)) {
      const news = job.state === "done" ? JOBS[job.kind].ended : `“${JOBS[job.kind].title}” has stopped.`;
      notify(news, { title: "See", run: () => showJob(job.kind) });
    }
    wasRunning = job?.state === "running";
  });
}
