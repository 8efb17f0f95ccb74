/** Thumbnails and crops. They load a few at a time, and only once they stay in sight, so that a save never queues behind them. */

/** @import {Corners} from "../types.js" */

import { address } from "../api.js";
import { html, soon } from "../dom.js";
import { state } from "../model/state.js";

const AT_ONCE = 2;

/** @type {Set<HTMLImageElement>} */
const inSight = new Set();
let loading = 0;

function loadMore() {
  for (const image of inSight) {
    if (loading >= AT_ONCE) return;
    inSight.delete(image);
    watcher.unobserve(image);
    if (!image.isConnected) continue;
    loading++;
    image.src = image.dataset.src ?? "";
    image
      .decode()
      .catch(() => image.removeAttribute("src"))
      .finally(() => {
        loading--;
        loadMore();
      });
  }
}

const loadSoon = soon(60, loadMore);
const watcher = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries)
    inSight[isIntersecting ? "add" : "delete"](/** @type {HTMLImageElement} */ (target));
  loadSoon();
});

/** @param {number} id @param {number} size The longest side in CSS pixels. @param {Corners} [box] */
export function crop(id, size, box) {
  const side = Math.ceil(size * Math.min(devicePixelRatio, 2));
  const [x1, y1, x2, y2] = box ?? [];
  const path = box ? `/images/${id}/crop` : `/images/${id}/thumbnail`;
  // The browser caches these by address, and another project may have had this port.
  const image = html("img", {
    alt: "",
    "data-src": address(path, { x1, y1, x2, y2, size: side, project: state.status?.project }),
  });
  watcher.observe(image);
  return image;
}

/** The arrows go from tile to tile. @param {HTMLElement} grid @param {KeyboardEvent} event */
export function moveFocus(grid, event) {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  const tiles = [...grid.querySelectorAll("button")];
  const index = tiles.findIndex((tile) => tile === event.target);
  tiles[index < 0 ? 0 : index + step]?.focus();
  event.preventDefault();
}
