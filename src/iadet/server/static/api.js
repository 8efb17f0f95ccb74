/** The HTTP API. The cookie that the printed address set signs each call. */

/** @import {ClassEntry, Corners, FoundBox, ListedImage, Place, Point, Revision, Status, Totals, View, WireBox} from "./types.js" */
/** @import {EmptyImage, Estimate, Job, Mistake, Order, Team} from "./types.js" */

const OTHER_PROJECT = "this address now serves another project; reload the page to open that one";
let ownProject = "";
let otherProject = false;
let annotator = "";

/** A refusal, or with status 0 no answer at all. */
export class ApiError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {Record<string, string | number | boolean | undefined>} [query] */
export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `/api${path}?${text}` : `/api${path}`;
}

/** @returns {never} */
function unanswered() {
  throw new ApiError(0, "the server is not answering");
}

/** Send this name with every call from now on. @param {string} name */
export function signAs(name) {
  annotator = name;
}

/** A header cannot carry most scripts as they are. @param {string} name @returns {Record<string, string>} */
const signature = (name) => (name ? { "X-Annotator": encodeURIComponent(name.toWellFormed()) } : {});

/** @param {string} url @param {RequestInit} [options] */
async function request(url, options) {
  if (otherProject && url !== address("/status")) throw new ApiError(0, OTHER_PROJECT);
  const headers = { ...signature(annotator), ...options?.headers };
  const reply = await fetch(url, { ...options, headers }).catch(unanswered);
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({ detail: `the server answered ${reply.status}` }));
  throw new ApiError(reply.status, detail);
}

/** @param {string} url @param {RequestInit} [options] */
async function json(url, options) {
  const reply = await request(url, options);
  return reply.status === 204 ? null : reply.json().catch(unanswered);
}

/** @param {string} method @param {string} path @param {object} [body] @param {boolean} [keepalive] */
function send(method, path, body, keepalive = false) {
  const headers = { "Content-Type": "application/json" };
  return json(address(path), { method, headers, body: JSON.stringify(body), keepalive });
}

/** @param {string} url */
export async function download(url) {
  const reply = await request(url);
  return { content: await reply.blob().catch(unanswered), headers: reply.headers };
}

/** Another project started on this port has the same image ids, and must get none of this page's edits. */
async function status() {
  /** @type {Status} */
  const answer = await json(address("/status"));
  ownProject ||= answer.project;
  otherProject = answer.project !== ownProject;
  if (otherProject) throw new ApiError(0, OTHER_PROJECT);
  return answer;
}

/** @typedef {Record<string, string | number | undefined>} Query */
/** @typedef {{total: number, images: ListedImage[]}} ImagePage */
/** @typedef {{boxes: WireBox[]}} Answers */
/** @typedef {{batch: number, boxes: number}} Batch */
/** @typedef {{restored: number, kept: number}} Undone */
/** @typedef {{checked: number, total: number, mistakes: Mistake[], dismissed: number}} MistakePage */

export const api = {
  status,
  /** @type {() => Promise<Totals[]>} */
  progress: () => json(address("/progress")),

  /** @type {() => Promise<View | null>} */
  next: () => send("POST", "/next"),
  /** @type {(id: number) => Promise<View>} */
  image: (id) => json(address(`/images/${id}`)),
  /** @type {(query: Query) => Promise<ImagePage>} */
  images: (query) => json(address("/images", query)),
  /** @type {(id: number, query: Query) => Promise<Place>} */
  place: (id, query) => json(address(`/images/${id}/place`, query)),
  /** @type {(id: number) => Promise<Revision[]>} */
  history: (id) => json(address(`/images/${id}/history`)),

  /** @type {(id: number, body: object, outliveTab?: boolean) => Promise<View>} */
  save: (id, body, outliveTab) => send("PUT", `/images/${id}/annotation`, body, outliveTab),
  /** @type {(id: number) => Promise<View>} */
  skip: (id) => send("POST", `/images/${id}/skip`),
  /** @type {(id: number, revision: number) => Promise<View>} */
  reopen: (id, revision) => send("POST", `/images/${id}/reopen`, { revision }),
  /** @type {(id: number, flagged: boolean) => Promise<View>} */
  flag: (id, flagged) => send("PUT", `/images/${id}/flag`, { flagged }),

  /** @type {(id: number, label: string, point: Point) => Promise<Answers>} */
  suggest: (id, label, point) => send("POST", `/images/${id}/suggest`, { label, point }),
  /** @type {(id: number, label: string, examples: Corners[], rejected: Corners[]) => Promise<Answers>} */
  similar: (id, label, examples, rejected) => send("POST", `/images/${id}/similar`, { label, examples, rejected }),

  /** @type {(name: string) => Promise<ClassEntry[]>} */
  addClass: (name) => send("POST", "/classes", { name }),
  /** @type {(id: number, change: {name?: string, colour?: string}) => Promise<ClassEntry[]>} */
  changeClass: (id, change) => send("PATCH", `/classes/${id}`, change),
  /** @type {(id: number, into: number, synonyms: boolean) => Promise<Batch>} */
  mergeClass: (id, into, synonyms) => send("POST", `/classes/${id}/merge`, { into, synonyms }),
  /** @type {(id: number) => Promise<Batch>} */
  deleteClass: (id) => send("DELETE", `/classes/${id}`),

  /** @type {(query: Query) => Promise<FoundBox[]>} */
  boxes: (query) => json(address("/boxes", query)),
  /** @type {(boxes: FoundBox[], label: string) => Promise<Batch>} */
  relabelBoxes: (boxes, label) => send("POST", "/boxes/relabel", { boxes, label }),
  /** @type {(boxes: FoundBox[]) => Promise<Batch>} */
  removeBoxes: (boxes) => send("POST", "/boxes/remove", { boxes }),
  /** @type {(batch: number) => Promise<Undone>} */
  undoBatch: (batch) => send("POST", `/batches/${batch}/undo`),

  /** @type {() => Promise<Order>} */
  order: () => json(address("/order")),
  /** @type {(name: string) => Promise<Order>} */
  setOrder: (name) => send("PUT", "/order", { name }),
  /** @type {(id: number, box?: Corners) => Promise<Order>} */
  moreLike: (id, box) => send("POST", `/images/${id}/more-like-this`, { box }),
  /** @type {(limit: number) => Promise<EmptyImage[]>} */
  likelyEmpty: (limit) => json(address("/likely-empty", { limit })),
  /** @type {(images: number[]) => Promise<{batch: number, images: number}>} */
  confirmEmpty: (images) => send("POST", "/likely-empty/confirm", { images }),
  /** @type {(batch: number) => Promise<Undone>} */
  undoEmpty: (batch) => send("POST", `/likely-empty/${batch}/undo`),

  /** @type {() => Promise<Estimate>} */
  estimate: () => json(address("/estimate")),
  /** @type {() => Promise<Job | null>} */
  job: () => json(address("/job")),
  /** @type {(kind: Job["kind"]) => Promise<Job>} */
  startJob: (kind) => send("POST", "/job", { kind }),
  /** @type {() => Promise<Job | null>} */
  cancelJob: () => send("DELETE", "/job"),
  /** @type {(query: Query) => Promise<{labelled: number, unlabelled: number, total: number, images: {id: number}[]}>} */
  modelBoxes: (query) => json(address("/model-boxes", query)),
  /** @type {() => Promise<{images: number}>} */
  undoLabelRest: () => send("DELETE", "/model-boxes"),
  /** @type {(query: Query) => Promise<MistakePage>} */
  mistakes: (query) => json(address("/mistakes", query)),
  /** @type {(id: number, revision: number) => Promise<null>} */
  dismissMistake: (id, revision) => send("POST", `/mistakes/${id}/dismiss`, { revision }),
  /** @type {(id?: number) => Promise<{images: number}>} */
  undoDismissals: (id) => json(address("/mistakes/dismissals", { image_id: id }), { method: "DELETE" }),

  /** @type {(name?: string) => Promise<Team>} */
  team: (name = annotator) => json(address("/team"), { headers: signature(name) }),
};
