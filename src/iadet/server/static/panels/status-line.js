/** The small facts round the picture: its name and state, the model, saving, the pointer, the zoom. */

/** @import {Status} from "../types.js" */

import { element, html, nextFrame, refill, write } from "../dom.js";
import { unsaved } from "../model/saving.js";
import { on, state, viewport } from "../model/state.js";
import { capitalised, number, percent, plural, STATE_NAMES } from "../words.js";

/** @param {string} id */
const part = (id) => element(id, HTMLElement);

/** @param {Status["model"]} model */
function modelText({ phase, message, progress, examples }) {
  const taught = plural(examples, "image");
  if (phase === "off") return "No model: labelling by hand";
  if (phase === "failed") return `Model failed: ${message}`;
  if (phase === "downloading")
    return `Downloading the model${progress === null ? "" : `, ${percent(progress)}`}. You can start meanwhile.`;
  if (phase === "starting") return message ? capitalised(message) : "Model starting. You can begin meanwhile.";
  if (phase === "learning") return examples ? `Model learning from ${taught}` : "Model looking at the next images";
  return examples ? `Model up to date with ${taught}` : "Model ready for your first boxes";
}

function updateProject() {
  if (!state.status) return;
  const { model, counts, scanning, folder } = state.status;
  const { done, total, unusable } = counts.images;
  write(part("model"), modelText(model));
  part("model").title = [modelText(model), model.phase !== "failed" && model.message, model.device]
    .filter(Boolean)
    .join("\n");
  part("model").dataset.phase = model.phase;
  const download = element("download", HTMLProgressElement);
  download.hidden = model.phase !== "downloading" || model.progress === null;
  download.value = model.progress ?? 0;
  write(part("folder"), folder);
  part("remarks").hidden = !counts.remarks.length;
  refill(part("remark-rows"), counts.remarks, () => counts.remarks.map((remark) => html("li", {}, remark)));
  write(part("done-count"), `${number(done)} of ${number(total)}${scanning ? "+" : ""} done`);
  element("done-share", HTMLProgressElement).value = done / Math.max(total - unusable, 1);
}

function updateImage() {
  const { doc } = state;
  write(part("path"), doc?.view.path ?? "");
  part("path").title = doc ? `${doc.view.path}\n${doc.view.width} × ${doc.view.height} pixels` : "";
  part("state").hidden = !doc || !state.picture;
  write(part("state"), doc ? STATE_NAMES[doc.sheet.state] : "");
  part("state").dataset.state = doc?.sheet.state;
  write(part("box-count"), doc && state.picture ? plural(doc.sheet.boxes.length, "box") : "");
  part("stage").ariaBusy = String(state.loading || (!doc && !state.finished));
  const title = [doc?.view.path ?? state.status?.folder, "IAdet"].filter(Boolean).join(" – ");
  if (document.title !== title) document.title = title;
}

function updateSaving() {
  const stuck = [...unsaved].some((doc) => doc.failure || doc.conflict);
  write(part("saving"), stuck ? "Not saved" : unsaved.size ? "Saving…" : "Saved");
  part("saving").classList.toggle("alarm", stuck);
}

function updatePointer() {
  const { doc, picture, pointer } = state;
  const inside =
    doc && picture && pointer?.every((value, axis) => value >= 0 && value <= (axis ? doc.view.height : doc.view.width));
  write(part("coordinates"), inside && pointer ? `x ${Math.floor(pointer[0])}, y ${Math.floor(pointer[1])}` : "");
  write(part("zoom"), percent(picture ? viewport().scale : 1));
}

export function startStatusLine() {
  on(["status"], nextFrame(updateProject));
  on(["sheet"], nextFrame(updateImage));
  on(["saving"], updateSaving);
  on(["pointer"], nextFrame(updatePointer));
}
