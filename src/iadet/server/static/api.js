/** The HTTP API. The cookie that the printed address set signs each call. */

/** @import {ClassEntry, Corners, FoundBox, ListedImage, Place, Point, Revision, Status, Totals, View, WireBox} from "./types.js" */

const OTHER_PROJECT = "this address now serves another project; reload the page to open that one";
let ownProject = "";
let otherProject = false;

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

/** @param {string} url @param {RequestInit} [options] */
async function request(url, options) {
  if (otherProject && url !== address("/status")) throw new ApiError(0, OTHER_PROJECT);
  const reply = await fetch(url, options).catch(unanswered);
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
  /** @type {(batch: number) => Promise<{restored: number, kept: number}>} */
  undoBatch: (batch) => send("POST", `/batches/${batch}/undo`),
};
