/** Versions of one image side by side: its history, and the choice when two tabs have changed it. */

/** @import {Doc, Item, Size} from "../types.js" */

import { api } from "../api.js";
import { button, fill, html } from "../dom.js";
import { liveId, meetClassesOf, toItems } from "../model/classes.js";
import { edit } from "../model/editing.js";
import { apartFrom } from "../model/geometry.js";
import { pictureOf } from "../model/pictures.js";
import { flush, resolve, unsaved } from "../model/saving.js";
import { sheetOf, withBoxes } from "../model/sheet.js";
import { attempt, editable, ignoreRefusal, notify, on } from "../model/state.js";
import { forgetImage, record } from "../model/undo.js";
import { fitted } from "../model/viewport.js";
import { freshPen, paintItems, paintPicture, paintTag } from "../stage/painting.js";
import { plural, STATE_NAMES } from "../words.js";
import { openDialog } from "./dialog.js";

const MOST_TAGS = 12;

/** @param {Doc} doc @param {Item[]} boxes @param {Size} size */
function portrait(doc, boxes, size) {
  const canvas = html("canvas", { role: "img", "aria-label": `The picture with ${plural(boxes.length, "box")}` });
  canvas.style.width = `${size.width}px`;
  const pen = freshPen(canvas, size);
  const view = fitted(doc.view, size);
  pictureOf(doc.view)
    .catch(ignoreRefusal)
    .then((picture) => {
      if (picture) paintPicture(pen, view, picture, [0, 0, doc.view.width, doc.view.height]);
      paintItems(pen, view, boxes);
      if (boxes.length <= MOST_TAGS) for (const item of boxes) paintTag(pen, view, item);
    });
  return canvas;
}

export async function showHistory() {
  const doc = editable();
  if (!doc) return;
  await flush();
  const revisions = await api.history(doc.id);
  await meetClassesOf(...revisions.map((revision) => revision.boxes));
  if (!revisions.length) return notify("This image has no saved version yet.");
  const shown = html("div", { class: "portrait" });
  const boxes = () => toItems(revisions[list.selectedIndex].boxes);
  const preview = () => fill(shown, portrait(doc, boxes(), { width: 560, height: 400 }));
  const options = revisions.map(({ number, saved_at, state, boxes, author, batch }, index) => {
    const when = new Date(saved_at * 1000).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
    const facts = [plural(boxes.length, "box"), STATE_NAMES[state], when, author, batch && "bulk change"];
    return html("option", { selected: index === 0 }, `v${number} · ${facts.filter(Boolean).join(" · ")}`);
  });
  /** @type {HTMLSelectElement} */
  const list = html(
    "select",
    { size: 12, "aria-label": "Versions, newest first", autofocus: true, change: preview },
    ...options,
  );

  function restore() {
    const restored = boxes().filter((item) => liveId(item.classId));
    if (editable() === doc) edit((sheet) => withBoxes({ ...sheet, boxes: [] }, restored));
    close();
  }

  const side = html("div", { class: "stack" }, list, button("Restore this version", restore, "primary"));
  const { close } = openDialog("Earlier versions", "history", html("div", { class: "pair" }, side, shown));
  list.addEventListener("keydown", ({ key }) => key === "Enter" && restore());
  preview();
}

/** @param {Doc} doc */
export function showConflict(doc) {
  const view = doc.conflict;
  if (!view) return;
  const [mine, theirs] = [doc.sheet, sheetOf(view)];

  /** The other version stays one undo away. @param {Item[]} boxes */
  const keep = (boxes) => () => {
    const done = view.state === "done" || (boxes !== theirs.boxes && mine.state === "done");
    /** @type {import("../types.js").Sheet} */
    const kept = { ...withBoxes({ ...mine, boxes: [] }, boxes), state: done ? "done" : "in_progress" };
    forgetImage(doc.id);
    record({ id: doc.id, before: { ...kept, boxes: boxes === mine.boxes ? theirs.boxes : mine.boxes }, after: kept });
    resolve(doc, view, kept);
    close();
  };

  /** @param {string} title @param {Item[]} boxes @param {string} action */
  function version(title, boxes, action) {
    const heading = html("h3", {}, `${title}: ${plural(boxes.length, "box")}`);
    return html(
      "div",
      { class: "stack" },
      heading,
      html("div", { class: "portrait" }, portrait(doc, boxes, { width: 440, height: 320 })),
      button(action, keep(boxes)),
    );
  }

  const both = [...mine.boxes, ...apartFrom(theirs.boxes, mine.boxes, 0.7)];
  const { close } = openDialog(
    "Two versions of one image",
    "conflict",
    html("p", {}, `${view.path} was saved from somewhere else while you were changing it. Which boxes are right?`),
    html(
      "div",
      { class: "pair" },
      version("In this tab", mine.boxes, "Keep this tab's"),
      version("Saved elsewhere", theirs.boxes, "Keep the other"),
    ),
    button(`Keep both: ${plural(both.length, "box")}`, keep(both)),
  );
}

export function startConflicts() {
  const announced = new WeakSet();
  on(["saving", "status"], () => {
    const doc = [...unsaved].find(({ conflict }) => conflict && !announced.has(conflict));
    if (!doc?.conflict || document.querySelector("dialog")) return;
    announced.add(doc.conflict);
    attempt(() => showConflict(doc));
  });
}
