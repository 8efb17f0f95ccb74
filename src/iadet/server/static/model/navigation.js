/** Which image is on the stage: the server's queue, the trail of those visited, and the list. */

/** @import {Doc, Place} from "../types.js" */

import { api, ApiError } from "../api.js";
import { obstacle } from "../words.js";
import { nameOf } from "./classes.js";
import { heldDoc, loadDoc, readyDoc } from "./docs.js";
import { pictureOf, versionOf } from "./pictures.js";
import { goOnInReview } from "./reviews.js";
import { flush, unsaved } from "./saving.js";
import { changed, ignoreRefusal, notify, state } from "./state.js";

/** @type {number[]} */
let trail = [];
let at = -1;
/** The images that the server will serve, in order. @type {number[]} */
let line = [];
/** @type {{id: number, query: string, place: Place} | null} */
let knownPlace = null;
let journeys = 0;
let shownVersion = "";

export const previousDoc = () => heldDoc(trail[at - 1]);

/** @param {number} id */
export const isInLine = (id) => line.includes(id);

export function dropLine() {
  line = [];
}

export function listQuery() {
  const { subset, classId, search } = state.filter;
  return { subset, search, label: classId === null ? undefined : nameOf(classId) };
}

/** Where an image stands in the filtered list. @param {number} id */
export async function placeOf(id) {
  const query = JSON.stringify(listQuery());
  if (knownPlace?.id !== id || knownPlace.query !== query)
    knownPlace = { id, query, place: await api.place(id, listQuery()) };
  return knownPlace.place;
}

/** @param {number} id */
export async function prepare(id) {
  const doc = await readyDoc(id);
  try {
    return { doc, picture: obstacle(doc.view) ? null : await pictureOf(doc.view) };
  } catch (error) {
    // Decoding may be what shows the server that the file is unreadable.
    if (!(error instanceof ApiError && error.status) || !obstacle((await loadDoc(id)).view)) throw error;
    return { doc, picture: null };
  }
}

/**
 * Go where `choose` says: to an image, to the end of the work (null) or nowhere (undefined). The last asked for wins.
 * @param {() => Promise<number | null | undefined> | number} choose
 * @param {number} [place] Its index in the trail, if it is there already.
 */
async function travel(choose, place) {
  const journey = ++journeys;
  state.loading = true;
  state.gesture = null;
  changed("sheet");
  try {
    const id = await choose();
    if (id === undefined) return;
    const { doc, picture } = id === null ? { doc: null, picture: null } : await prepare(id);
    if (journey !== journeys) return;
    if (place === undefined && trail[at] !== id) trail = [...trail.slice(0, at + 1), ...(id === null ? [] : [id])];
    at = place ?? (id === null ? trail.length : trail[at] === id ? at : trail.length - 1);
    arrive(doc, picture);
  } finally {
    if (journey === journeys) state.loading = false;
    changed("sheet");
    flush();
  }
}

/** @param {Doc | null} doc @param {ImageBitmap | null} picture */
function arrive(doc, picture) {
  Object.assign(state, {
    doc,
    picture,
    finished: !doc,
    zoom: null,
    boxesHidden: false,
    alternatives: null,
    found: null,
  });
  state.selection = new Set();
  shownVersion = doc ? versionOf(doc.view) : "";
  changed("image", "sheet", "view");
}

/** @param {number} id */
export async function open(id) {
  await travel(() => id);
}

/** Return to an image, keeping the trail that led on from it. @param {number} id */
export async function revisit(id) {
  if (state.doc?.id !== id) await travel(() => id, trail.includes(id) ? trail.lastIndexOf(id) : undefined);
}

/** @param {number} id */
export async function openFromList(id) {
  state.review = null;
  state.followsList = Object.values(listQuery()).some(Boolean);
  await open(id);
  prepareNeighbours(id).catch(ignoreRefusal);
}

/** @param {number} id */
async function prepareNeighbours(id) {
  const { next, previous } = await placeOf(id);
  for (const neighbour of [next, previous]) if (neighbour && state.doc?.id === id) await prepare(neighbour);
}

export async function firstListed() {
  return (await api.images({ ...listQuery(), limit: 1 })).images.at(0)?.id;
}

/** @param {"previous" | "next"} way */
export async function stepInList(way) {
  const id = state.doc ? (await placeOf(state.doc.id))[way] : await firstListed();
  if (id) await openFromList(id);
  else notify(way === "next" ? "This is the last image in the list." : "This is the first image in the list.");
}

export const back = () => (at > 0 ? travel(() => trail[at - 1], at - 1) : stepInList("previous"));

export function forward() {
  if (state.review) return goOnInReview(state.review);
  return at < trail.length - 1 ? travel(() => trail[at + 1], at + 1) : stepInList("next");
}

/** @param {number} id */
function isWaiting(id) {
  const doc = heldDoc(id);
  return (
    doc !== undefined && doc !== state.doc && ["unseen", "in_progress"].includes(doc.sheet.state) && !obstacle(doc.view)
  );
}

/** Ask the server whose turn it is, and have those that follow ready. */
export async function renewLine() {
  await flush();
  const view = await api.next();
  line = view ? [view.id, ...view.upcoming] : [];
  (async () => {
    for (const id of line) await prepare(id);
  })().catch(ignoreRefusal);
}

/** Go on from an image that was just confirmed or skipped. */
export async function advance() {
  if (state.review || at < trail.length - 1) return forward();
  if (state.followsList && state.doc) {
    const { next } = await placeOf(state.doc.id);
    if (next) return openFromList(next);
    notify("That was the last image in the list.");
  }
  return serveNext();
}

/** The next image appears at once if it is at hand; the save and the server's word follow. */
export async function serveNext() {
  state.followsList = false;
  state.review = null;
  const ready = line.find(isWaiting);
  if (ready) {
    await open(ready);
    renewLine().catch(ignoreRefusal);
    return;
  }
  await travel(async () => {
    for (;;) {
      await renewLine();
      if (!line.length) return null;
      const id = line.find((id) => ![...unsaved].some((doc) => doc.id === id));
      if (id === undefined) return undefined;
      await loadDoc(id);
      if ((await prepare(id)).picture) return id;
    }
  });
}

/** Bring the image on the stage, and the one that follows it, up to date. */
export async function refreshImages() {
  const { doc } = state;
  if (state.loading) return;
  if (doc) {
    const asked = line;
    await loadDoc(doc.id);
    // After a long break, or near the end, the images that were to follow may have gone to a teammate.
    if (state.name && line === asked) line = line.filter((id) => id === doc.id || doc.upcoming.includes(id));
    const outdated = versionOf(doc.view) !== shownVersion || Boolean(obstacle(doc.view)) === Boolean(state.picture);
    if (outdated && doc === state.doc && !state.loading) await open(doc.id);
  } else if (!state.review && (!state.finished || state.status?.counts.images.open)) await serveNext();
  const next = line.find(isWaiting);
  if (next) await loadDoc(next);
}
