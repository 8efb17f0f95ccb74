/** What the editor is showing, and who wants to know when it changes. */

/** @import {Doc, Edges, Filter, Item, Job, Order, Point, Review, Sheet, Size, Status} from "../types.js" */
/** @import {Viewport} from "./viewport.js" */

import { ApiError } from "../api.js";
import { capitalised } from "../words.js";
import { fitted } from "./viewport.js";

/** @typedef {{kind: "draw" | "area", from: Point} | {kind: "reshape", from: Point, edges: Edges}} Gesture */
/** @typedef {"image" | "sheet" | "view" | "pointer" | "status" | "classes" | "saving" | "saved" | "bulk" | "filter" | "order" | "job" | "notice"} Topic */

export const state = {
  doc: /** @type {Doc | null} */ (null),
  picture: /** @type {ImageBitmap | null} */ (null),
  /** Another image is on its way, so this one takes no edits. */
  loading: false,
  /** The server has no image left to serve. */
  finished: false,
  /** Confirming goes on through the filtered list, not to the image that the server chooses. */
  followsList: false,
  /** Or through one of the model's queues. */
  review: /** @type {Review | null} */ (null),

  tool: /** @type {"draw" | "select" | "click"} */ ("draw"),
  classId: /** @type {number | null} */ (null),
  selection: /** @type {Set<number>} */ (new Set()),
  gesture: /** @type {Gesture | null} */ (null),
  /** In image pixels. */
  pointer: /** @type {Point | null} */ (null),
  /** A mouse button is down on the stage. */
  pressed: false,
  /** Clicks whose box has not arrived. */
  asking: 0,
  pressedAt: 0,
  movedAt: 0,
  hovered: /** @type {Item | null} */ (null),
  /** The weak candidate under the pointer. */
  ghost: /** @type {Item | null} */ (null),
  /** The other answers to the last one-click box. */
  alternatives: /** @type {{items: Item[], index: number, before: Sheet, after: Sheet} | null} */ (null),
  /** The answer to "find the rest", of which those at or over `least` are proposed. `basis` is what the model saw then. */
  found: /** @type {{classId: number, items: Item[], least: number, basis: Set<string>} | null} */ (null),

  stage: /** @type {Size} */ ({ width: 1, height: 1 }),
  /** Null while the image is fitted to the stage. */
  zoom: /** @type {Viewport | null} */ (null),
  boxesHidden: false,
  guides: true,

  filter: /** @type {Filter} */ ({ subset: "", classId: null, search: "" }),
  status: /** @type {Status | null} */ (null),
  order: /** @type {Order | null} */ (null),
  job: /** @type {Job | null} */ (null),
  /** The annotator's, on a team's server. */
  name: /** @type {string | null} */ (null),
  /** Why the server cannot be used just now. */
  outage: /** @type {string | null} */ (null),
  notice: /** @type {{text: string, action?: {title: string, run: () => unknown}} | null} */ (null),
};

/** @type {{topics: Topic[], listener: () => void}[]} */
const listeners = [];

/** @param {Topic[]} topics @param {() => void} listener */
export function on(topics, listener) {
  listeners.push({ topics, listener });
}

/** @param {Topic[]} topics */
export function changed(...topics) {
  for (const entry of listeners) if (entry.topics.some((topic) => topics.includes(topic))) entry.listener();
}

/** @param {string} text @param {{title: string, run: () => unknown}} [action] */
export function notify(text, action) {
  state.notice = { text, action };
  changed("notice");
}

/** Do what the user asked, and tell them if the server refuses. @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    notify(capitalised(error.message));
  }
}

/** For work that nobody asked for, and that is tried again anyway. @param {unknown} error */
export function ignoreRefusal(error) {
  if (!(error instanceof ApiError)) throw error;
}

export const hasModel = () => !["off", "failed"].includes(state.status?.model.phase ?? "off");

/** The image on the stage, if it can be edited. */
export const editable = () => (state.picture && !state.loading ? state.doc : null);

export const viewport = () =>
  state.zoom ?? fitted(state.picture && state.doc ? state.doc.view : state.stage, state.stage);

/** The boxes and proposals that can be pointed at. */
export function shownItems() {
  return state.doc && state.picture && !state.boxesHidden
    ? [...state.doc.sheet.boxes, ...state.doc.sheet.proposals]
    : [];
}

export const selectedItems = () =>
  state.selection.size ? shownItems().filter((item) => state.selection.has(item.key)) : [];

/** @param {Item[]} items */
export function select(items) {
  state.selection = new Set(items.map((item) => item.key));
  changed("sheet");
}
