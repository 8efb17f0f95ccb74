/** What is said over the stage: lasting trouble in a banner, passing news in a toast, and a card where there is no picture. */

/** @import {Child} from "../dom.js" */

import { button, element, fill, html, icon, nextFrame, refill } from "../dom.js";
import { answerOffer, shouldOfferLikely } from "../model/ordering.js";
import { unsaved, wouldLoseWork } from "../model/saving.js";
import { on, state } from "../model/state.js";
import { capitalised, obstacle, plural } from "../words.js";
import { commandButton } from "./buttons.js";
import { reviewImages } from "./image-list.js";
import { showConflict } from "./versions.js";

const TOAST_MS = 6000;

function trouble() {
  const failed = [...unsaved].find((doc) => doc.failure);
  const safety = wouldLoseWork()
    ? "Keep this tab open: it keeps trying."
    : "Your boxes are kept in this browser, and saving is tried again.";
  if (failed) return `Not saved: ${failed.failure}. ${safety}`;
  return state.outage && `${capitalised(state.outage)}.`;
}

function updateBanners() {
  const conflict = [...unsaved].find((doc) => doc.conflict);
  const view = state.picture ? state.doc?.view : undefined;
  const notes = [
    view?.changed && "This file has changed since it was labelled. Check its boxes, then confirm.",
    view?.note && capitalised(view.note),
  ];
  const alarm = trouble();
  const offer = view && !state.review && shouldOfferLikely();
  refill(element("banners", HTMLElement), [alarm, conflict?.id, notes, offer], () => [
    alarm && html("p", { class: "banner alarm", role: "alert" }, icon("warning"), alarm),
    conflict &&
      html(
        "p",
        { class: "banner alarm", role: "alert" },
        icon("warning"),
        `${conflict.view.path} has two versions.`,
        button("Compare", () => showConflict(conflict), "small"),
      ),
    ...notes.map((note) => note && html("p", { class: "banner" }, icon("info"), note)),
    offer &&
      html(
        "p",
        { class: "banner" },
        icon("info"),
        "Most of your images have been empty.",
        button("Show likely ones first", () => answerOffer(true), "small"),
        button("No thanks", () => answerOffer(false), "quiet small"),
      ),
  ]);
}

/** @param {Record<string, number>} images @returns {Child[]} */
function ending(images) {
  const left = /** @type {const} */ ([
    ["skipped", "skipped"],
    ["flagged", "unsure"],
    ["changed", "changed"],
    ["unusable", "unusable"],
  ]);
  return [
    icon("done"),
    html("h2", {}, "No images left to label"),
    html("p", {}, `${plural(images.done, "image")} done. Images that you add to the folder will appear here.`),
    html(
      "div",
      { class: "row" },
      commandButton("export", "Export"),
      commandButton("gallery", "Review"),
      commandButton("mistakes", "Find mistakes"),
      commandButton("progress", "Progress"),
    ),
    html(
      "div",
      { class: "row" },
      ...left.map(
        ([subset, word]) =>
          images[subset] > 0 && button(`See ${images[subset]} ${word}`, () => reviewImages(subset), "quiet small"),
      ),
    ),
  ];
}

function updateCard() {
  const { doc, finished, status } = state;
  const cause = doc && !state.picture && obstacle(doc.view);
  const kept = doc?.sheet.boxes.length;
  const images = finished && status?.counts.images;
  refill(element("card", HTMLElement), [cause, cause && doc.id, images], () => {
    if (images) return ending(images);
    if (!cause) return [];
    return [
      icon("warning"),
      html("h2", {}, cause),
      html("p", {}, `${doc.view.path} is passed over.${kept ? ` It keeps its ${plural(kept, "box")}.` : ""}`),
    ];
  });
}

function toast() {
  if (!state.notice) return;
  const { text, action } = state.notice;
  const act = () => {
    made.remove();
    return action?.run();
  };
  const made = html("p", { class: "toast" }, text, action && button(action.title, act, "small"));
  const places = [...document.querySelectorAll(".toasts")];
  for (const place of places) fill(place, place === places.at(-1) && made);
  setTimeout(() => made.remove(), TOAST_MS);
}

export function startMessages() {
  on(["sheet", "saving", "status", "order"], nextFrame(updateBanners));
  on(["sheet", "status"], nextFrame(updateCard));
  on(["notice"], toast);
}
