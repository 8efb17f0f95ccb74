/** Getting edits to the server: soon, in order, and again until it has them. */

/** @import {Doc, Item, Sheet, Task, View} from "../types.js" */

import { api, ApiError } from "../api.js";
import { isKnown, newKey, refreshClasses, toItems, toWire } from "./classes.js";
import { loadDoc, meetClassesIn, rebase, signature } from "./docs.js";
import { dropDraft, keepDraft, leftDrafts } from "./drafts.js";
import { rejectedIn } from "./sheet.js";
import { changed, ignoreRefusal } from "./state.js";

const PAUSE_MS = 250;
const RETRY_MS = 1000;

/** @type {Set<Doc>} */
export const unsaved = new Set();
/** Those that not even the browser's storage holds. @type {Set<Doc>} */
const unkept = new Set();
let running = Promise.resolve();
let timer = 0;

export const wouldLoseWork = () => unkept.size > 0;

/** Give an image a new sheet, and see that the server gets it. @param {Doc} doc @param {Sheet} sheet */
export function put(doc, sheet, confirm = false) {
  const { sheet: before, tasks } = doc;
  doc.sheet = sheet;
  if (sheet.boxes !== before.boxes || sheet.decided !== before.decided) tasks.add("boxes");
  if (sheet.flagged !== before.flagged) tasks.add("flag");
  if (sheet.state !== before.state || confirm) {
    if (before.state === "done" && sheet.state !== "done") tasks.add("reopen");
    if (sheet.state === "done") tasks.delete("reopen");
    tasks.add(sheet.state === "done" ? "confirm" : sheet.state === "skipped" ? "skip" : "boxes");
  }
  if (tasks.size) enqueue(doc);
  changed("sheet", "saving");
}

/** @param {Doc} doc */
function enqueue(doc) {
  doc.stamp++;
  unsaved.add(doc);
  if (keepDraft(doc)) unkept.delete(doc);
  else unkept.add(doc);
  flushIn(PAUSE_MS);
}

/** @param {number} delay */
function flushIn(delay) {
  clearTimeout(timer);
  timer = setTimeout(flush, delay);
}

/** Try to send all that waits. What fails stays in `unsaved`, and is tried again. */
export function flush() {
  running = running.finally(async () => {
    for (const doc of unsaved) if (!doc.conflict) await trySending(doc);
    if ([...unsaved].some((doc) => doc.failure)) flushIn(RETRY_MS);
  });
  return running;
}

/** @param {Doc} doc */
async function trySending(doc) {
  try {
    while (doc.tasks.size && !doc.conflict) await send(doc).catch((error) => compare(doc, error));
    doc.failure = null;
  } catch (error) {
    ignoreRefusal(error);
    doc.failure = /** @type {ApiError} */ (error).message;
  }
  if (!doc.tasks.size) settle(doc);
  changed("saving");
}

/** @param {Doc} doc */
function settle(doc) {
  unsaved.delete(doc);
  unkept.delete(doc);
  dropDraft(doc);
  changed("saved");
}

/** @param {Doc} doc @param {Sheet} sheet @param {Set<Task>} tasks */
function saveOf(doc, sheet, tasks) {
  return {
    revision: doc.revision,
    done: tasks.has("confirm") && sheet.state === "done",
    boxes: toWire(sheet.boxes),
    shown: toWire([...sheet.decided, ...sheet.proposals]),
    rejected: toWire(rejectedIn(sheet)),
  };
}

/** @param {Doc} doc */
async function send(doc) {
  // A name that another tab has changed would come back as a new class.
  await refreshClasses();
  const { id, sheet, stamp } = doc;
  const tasks = new Set(doc.tasks);
  /** @param {View} view */
  const advance = (view) => Object.assign(doc, { view, revision: view.revision });
  if (tasks.has("reopen")) advance(await api.reopen(id, doc.revision));
  if (tasks.has("boxes") || tasks.has("confirm")) {
    const sent = signature(sheet.boxes);
    if (!doc.known.includes(sent)) doc.known.push(sent);
    advance(await api.save(id, saveOf(doc, sheet, tasks)));
    doc.known = [sent];
  }
  if (sheet.state === "skipped") await api.skip(id);
  if (tasks.has("flag")) await api.flag(id, sheet.flagged);
  if (doc.stamp++ === stamp) doc.tasks.clear();
}

/** A stale save is a conflict only if the server's boxes are news to this page. @param {Doc} doc @param {unknown} error */
async function compare(doc, error) {
  if (!(error instanceof ApiError && error.status === 409)) throw error;
  const theirs = await api.image(doc.id);
  await meetClassesIn(theirs);
  if ([...doc.known, signature(doc.sheet.boxes)].includes(signature(toItems(theirs.boxes)))) rebase(doc, theirs);
  else doc.conflict = theirs;
}

/** End a conflict with `sheet` as the newest version. @param {Doc} doc @param {View} theirs @param {Sheet} sheet */
export function resolve(doc, theirs, sheet) {
  rebase(doc, theirs);
  doc.conflict = null;
  doc.tasks.delete("reopen");
  doc.sheet = sheet;
  doc.tasks.add("boxes");
  enqueue(doc);
  changed("sheet", "saving");
}

/** The tab is closing. Should these not arrive, the drafts are sent when the project is next opened. */
export function sendParting() {
  for (const doc of unsaved) {
    const { tasks, sheet } = doc;
    if (doc.conflict || doc.failure || tasks.has("reopen") || sheet.state === "skipped") continue;
    if (tasks.has("boxes") || tasks.has("confirm"))
      api.save(doc.id, saveOf(doc, sheet, tasks), true).catch(ignoreRefusal);
  }
}

/** Send what closed tabs left unsaved. */
export async function recoverDrafts() {
  /** @param {Item[]} items */
  const rekeyed = (items) => items.filter((item) => isKnown(item.classId)).map((item) => ({ ...item, key: newKey() }));
  for (const { draft, drop } of leftDrafts()) {
    const doc = await loadDoc(draft.id).catch(ignoreRefusal);
    if (!doc || doc.tasks.size) continue;
    const sheet = { ...draft.sheet };
    for (const list of /** @type {const} */ (["boxes", "proposals", "decided", "removed"]))
      sheet[list] = rekeyed(sheet[list]);
    Object.assign(doc, { ...draft, sheet, tasks: new Set(draft.tasks) });
    enqueue(doc);
    if (!unkept.has(doc)) drop();
    await flush();
  }
}
