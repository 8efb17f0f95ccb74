/** Starts the editor, and keeps it in touch with the server. */

import { ApiError } from "./api.js";
import { startKeyboard } from "./commands.js";
import { admitLateProposals } from "./model/assisting.js";
import { liveClasses, refreshClasses } from "./model/classes.js";
import { refreshJob } from "./model/jobs.js";
import { open, refreshImages, renewLine, serveNext } from "./model/navigation.js";
import { refreshOrder } from "./model/ordering.js";
import { flush, recoverDrafts, sendParting, unsaved, wouldLoseWork } from "./model/saving.js";
import { attempt, changed, ignoreRefusal, on, state } from "./model/state.js";
import { startAppearance } from "./panels/appearance.js";
import { startButtons } from "./panels/buttons.js";
import { startByline } from "./panels/byline.js";
import { startClassList } from "./panels/class-list.js";
import { askForFirstClass } from "./panels/class-picker.js";
import { startJobNews } from "./panels/finishing.js";
import { startHints } from "./panels/hints.js";
import { startImageList } from "./panels/image-list.js";
import { startMessages } from "./panels/messages.js";
import { startNextSteps } from "./panels/next-steps.js";
import { startReviewBar } from "./panels/review-bar.js";
import { startStatusLine } from "./panels/status-line.js";
import { joinTeam } from "./panels/team.js";
import { startConflicts } from "./panels/versions.js";
import { startLayers } from "./stage/layers.js";
import { startPointer } from "./stage/pointer.js";

const POLL_MS = 600;
/** The order and the job are asked for at every so many polls, unless news of them is due. */
const POLLS_AT_REST = 4;
const pause = () => new Promise((resume) => setTimeout(resume, POLL_MS));
let hasJoined = false;

/** False if the server cannot be used. */
async function refreshStatus() {
  try {
    state.status = await refreshClasses();
    // A server that has come back may now be a team's.
    if (!hasJoined) await joinTeam();
    hasJoined = true;
    state.outage = null;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    state.outage = error.message;
    hasJoined = false;
  }
  changed("status");
  return !state.outage;
}

async function openAddressed() {
  const id = /^#image=(\d+)$/.exec(location.hash)?.[1];
  if (id) await open(Number(id));
}

function keepAddress() {
  on(["image"], () => history.replaceState(null, "", state.doc ? `#image=${state.doc.id}` : location.pathname));
  addEventListener("hashchange", () => attempt(openAddressed));
}

function guardLeaving() {
  addEventListener("pagehide", sendParting);
  document.addEventListener("visibilitychange", () => document.hidden && flush());
  addEventListener("beforeunload", (event) => {
    if (wouldLoseWork() || [...unsaved].some((doc) => doc.failure || doc.conflict)) event.preventDefault();
  });
}

for (const start of [
  startAppearance,
  startPointer,
  startLayers,
  startKeyboard,
  startButtons,
  startHints,
  startStatusLine,
  startByline,
  startReviewBar,
  startNextSteps,
  startJobNews,
  startMessages,
  startClassList,
  startImageList,
  startConflicts,
  keepAddress,
  guardLeaving,
]) {
  start();
}

while (!(await refreshStatus())) await pause();
await recoverDrafts();
await attempt(openAddressed);
await attempt(state.doc ? renewLine : serveNext);
if (!liveClasses().length) askForFirstClass();

for (let polls = 0; ; polls++) {
  const isDue = polls % POLLS_AT_REST === 0 || state.job?.state === "running" || !state.order?.ready;
  if (isDue && !document.hidden && !state.outage)
    await Promise.all([refreshOrder(), refreshJob()]).catch(ignoreRefusal);
  await pause();
  if (document.hidden || !(await refreshStatus())) continue;
  await refreshImages().catch(ignoreRefusal);
  admitLateProposals();
}
