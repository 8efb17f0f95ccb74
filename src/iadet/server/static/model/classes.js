/** The project's classes. The page holds their ids, and turns them into names only as it talks to the server. */

/** @import {ClassEntry, Item, WireBox} from "../types.js" */

import { api, ApiError } from "../api.js";
import { changed, state } from "./state.js";

/** Red first, as in the paper; no green, which is for proposals. Neighbours differ in lightness as well as hue. */
export const PALETTE = [
  "#f4432e",
  "#ffd21f",
  "#3d8bff",
  "#ff9ad5",
  "#9a5cf5",
  "#ff9a1f",
  "#8fd8ff",
  "#b5651d",
  "#f2f2f2",
  "#c2187a",
];

/** @type {Map<number, ClassEntry>} */
let byId = new Map();
/** @type {Map<string, ClassEntry>} */
let byName = new Map();
/** @type {ClassEntry[]} */
let live = [];
let signature = "";
let lastKey = 0;

export const newKey = () => ++lastKey;
export const liveClasses = () => live;
/** False for a class that is newer than a restored backup. @param {number} id */
export const isKnown = (id) => byId.has(id);

/** @param {ClassEntry[]} entries */
export function setClasses(entries) {
  if (JSON.stringify(entries) === signature) return;
  signature = JSON.stringify(entries);
  live = entries.filter((entry) => !entry.retired);
  byId = new Map(entries.map((entry) => [entry.id, entry]));
  byName = new Map([...entries, ...live].map((entry) => [entry.name, entry]));
  state.classId = liveId(state.classId) ?? live[0]?.id ?? null;
  changed("classes");
}

/** Returns the status. One that a change of the classes overtook is asked for again, since it may lack a class in use. */
export async function refreshClasses() {
  for (;;) {
    const before = signature;
    const status = await api.status();
    if (signature !== before) continue;
    if (status.classes.length < byId.size) throw new ApiError(0, "a backup was restored; reload the page");
    setClasses(status.classes);
    return status;
  }
}

/** The class that `id` is now, after any merges. @param {number} id @returns {ClassEntry} */
export function classOf(id) {
  const entry = /** @type {ClassEntry} */ (byId.get(id));
  return entry.merged_into === null ? entry : classOf(entry.merged_into);
}

/** As `classOf`, or null for a deleted class. @param {number | null} id */
export const liveId = (id) => (id === null || classOf(id).retired ? null : classOf(id).id);

/** @param {number} id */
export const nameOf = (id) => classOf(id).name;

/** @param {number} id */
export function colourOf(id) {
  const entry = classOf(id);
  return entry.colour ?? PALETTE[(entry.id - 1) % PALETTE.length];
}

/** @param {string} name */
export async function addClass(name) {
  setClasses(await api.addClass(name));
  return /** @type {ClassEntry} */ (byName.get(name.normalize("NFC").trim())).id;
}

/** Learn the classes that the server's boxes name, so that `toItems` can take them. @param {WireBox[][]} lists */
export async function meetClassesOf(...lists) {
  const labels = [...new Set(lists.flat().map((box) => box.label))];
  if (labels.every((label) => byName.get(label)?.retired === false)) return;
  await refreshClasses();
  if (!labels.every((label) => byName.has(label))) throw new ApiError(409, "a class was renamed just now; try again");
}

/** @param {WireBox[]} boxes @returns {Item[]} */
export function toItems(boxes) {
  return boxes.map(({ label, ...details }) => ({
    ...details,
    key: newKey(),
    classId: /** @type {ClassEntry} */ (byName.get(label)).id,
  }));
}

/** @param {Item[]} items @returns {WireBox[]} */
export const toWire = (items) =>
  items.map(({ key: _key, classId, ...details }) => ({ ...details, label: nameOf(classId) }));
