/** Changes that the server makes to many images at once. Their undo outlives the tab. */

/** @import {Bulk} from "../types.js" */

import { api, ApiError } from "../api.js";
import { plural } from "../words.js";
import { refreshClasses } from "./classes.js";
import { expireDocs, loadDoc } from "./docs.js";
import { previousDoc, refreshImages } from "./navigation.js";
import { recall, remember } from "./remembered.js";
import { flush } from "./saving.js";
import { changed, notify } from "./state.js";
import { forgetBatch, record } from "./undo.js";

const MOST_KEPT = 100;

/** Those made in this browser and not undone, newest first. @returns {Bulk[]} */
export const keptBulks = () => recall("bulk") ?? [];

/** @param {Bulk["kind"]} kind @param {number} batch @param {string} text */
async function announce(kind, batch, text) {
  const bulk = { kind, batch, text, at: Date.now() / 1000 };
  record(bulk);
  remember("bulk", [bulk, ...keptBulks()].slice(0, MOST_KEPT));
  await catchUp();
  notify(text, { title: "Undo", run: () => undoBulk(bulk) });
}

/** Have the server change many images, and offer to undo it. @param {() => Promise<{batch: number, boxes: number}>} change @param {(boxes: string) => string} report */
export async function editMany(change, report) {
  await flush();
  const { batch, boxes } = await change();
  await announce("edit", batch, report(plural(boxes, "box")));
}

/** @param {number[]} ids */
export async function confirmManyEmpty(ids) {
  await flush();
  const { batch, images } = await api.confirmEmpty(ids);
  await announce("empty", batch, `Confirmed ${plural(images, "image")} as empty.`);
}

/** @param {Bulk} bulk */
export async function undoBulk(bulk) {
  const others = () => keptBulks().filter(({ batch }) => batch !== bulk.batch);
  await flush();
  forgetBatch(bulk.batch);
  const { kept } = await (bulk.kind === "empty" ? api.undoEmpty : api.undoBatch)(bulk.batch).catch((error) => {
    // This step is the only way back to those boxes, so it stays for as long as the server has the edit.
    if (error instanceof ApiError && error.status === 404) remember("bulk", others());
    else record(bulk);
    throw error;
  });
  remember("bulk", others());
  await catchUp();
  notify(kept ? `Undone, except in ${plural(kept, "image")} changed since.` : "Undone.");
}

/** Show what such a change did. */
export async function catchUp() {
  expireDocs();
  await refreshClasses();
  await refreshImages();
  const previous = previousDoc();
  if (previous) await loadDoc(previous.id);
  changed("bulk", "saved", "sheet");
}
