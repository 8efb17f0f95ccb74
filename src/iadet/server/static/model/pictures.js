/** Decoded pictures: whole previews, and the tiles that add detail when a large image is zoomed. */

/** @import {Corners, View} from "../types.js" */

import { address, ApiError, download } from "../api.js";
import { changed, ignoreRefusal, state } from "./state.js";
import { fitted } from "./viewport.js";

const MOST_PREVIEWS = 10;
const PREVIEW_SIDE = 4096;
const MOST_TILES = 160;
const TILE_SIZE = 512;
/** A browser opens six connections to a server, and a save must never wait for one. */
const TILES_AT_ONCE = 2;
const TILE_RETRY_MS = 2000;

/** @type {Map<string, Promise<ImageBitmap>>} */
const previews = new Map();
/** @type {WeakMap<ImageBitmap, ImageBitmap>} */
const shrunk = new WeakMap();
/** @type {Map<string, ImageBitmap>} */
const tiles = new Map();
/** @type {Set<string>} */
const asked = new Set();
let tilesInFlight = 0;

/** @param {string} url */
async function decode(url) {
  return createImageBitmap((await download(url)).content).catch(() => {
    throw new ApiError(422, "the browser cannot show this picture");
  });
}

/** A file that the browser cannot decode is left to the server, which shows it or finds it unreadable. @param {number} id */
function decodePreview(id) {
  return decode(address(`/images/${id}/picture`)).catch((error) => {
    if (error.status !== 422) throw error;
    return decode(address(`/images/${id}/thumbnail`, { size: PREVIEW_SIDE }));
  });
}

/** Keep `value` as the most recently used. @template T @param {Map<string, T>} cache @param {string} name @param {T} value @param {number} most */
function keep(cache, name, value, most) {
  cache.delete(name);
  cache.set(name, value);
  if (cache.size > most) cache.delete([...cache.keys()][0]);
  return value;
}

/** Shrinking a large picture takes longer than a frame, so it is done before the picture's turn. @param {View} view @param {ImageBitmap} whole */
async function shrinkAhead(view, whole) {
  const density = fitted(view, state.stage).scale * devicePixelRatio;
  const [resizeWidth, resizeHeight] = [view.width, view.height].map((side) => Math.ceil(side * density));
  if (whole.width > 1.5 * resizeWidth)
    shrunk.set(whole, await createImageBitmap(whole, { resizeWidth, resizeHeight, resizeQuality: "high" }));
  return whole;
}

/** The smallest form of `picture` that fills `width` screen pixels. @param {ImageBitmap} picture @param {number} width */
export function sizedFor(picture, width) {
  const small = shrunk.get(picture);
  return small && small.width >= width ? small : picture;
}

/** Differs when the file is found to have changed. @param {View} view */
export const versionOf = (view) => `${view.id}/${view.width}x${view.height}/${view.changed}`;

/** @param {View} view */
export function pictureOf(view) {
  const name = versionOf(view);
  const picture = previews.get(name) ?? decodePreview(view.id).then((whole) => shrinkAhead(view, whole));
  picture.catch(() => previews.delete(name));
  return keep(previews, name, picture, MOST_PREVIEWS);
}

/** @param {View} view @param {number} level @param {Corners} region */
function tilesOver(view, level, region) {
  const side = TILE_SIZE * 2 ** level;
  const found = [];
  for (let row = Math.max(0, Math.floor(region[1] / side)); row * side < Math.min(region[3], view.height); row++) {
    for (
      let column = Math.max(0, Math.floor(region[0] / side));
      column * side < Math.min(region[2], view.width);
      column++
    ) {
      const url = address(`/images/${view.id}/tiles/${level}/${column}/${row}`);
      /** @type {Corners} */
      const box = [
        column * side,
        row * side,
        Math.min((column + 1) * side, view.width),
        Math.min((row + 1) * side, view.height),
      ];
      found.push({ url, box, name: `${versionOf(view)}${url}` });
    }
  }
  return found;
}

/** @param {string} url @param {string} name */
async function fetchTile(url, name) {
  asked.add(name);
  tilesInFlight++;
  const tile = await decode(url).catch(ignoreRefusal);
  tilesInFlight--;
  if (tile) keep(tiles, name, tile, MOST_TILES);
  setTimeout(() => asked.delete(name), tile ? 0 : TILE_RETRY_MS);
  changed("view");
}

/**
 * The tiles at hand for `region`, coarse before fine, and whether they cover it. Missing ones are fetched.
 * @param {View} view @param {ImageBitmap} preview @param {Corners} region
 * @param {number} density Screen pixels for each image pixel.
 */
export function detailOf(view, preview, region, density) {
  const level = Math.max(0, Math.floor(0.25 - Math.log2(density)));
  const sharper = (/** @type {number} */ at) =>
    view.width / 2 ** at > preview.width + 1 && density * view.width > preview.width;
  const wanted = sharper(level) ? tilesOver(view, level, region) : [];
  const missing = wanted.filter(({ name }) => !tiles.has(name));
  for (const { url, name } of missing) if (tilesInFlight < TILES_AT_ONCE && !asked.has(name)) fetchTile(url, name);
  const coarser = missing.length && sharper(level + 1) ? tilesOver(view, level + 1, region) : [];
  const parts = [...coarser, ...wanted].flatMap(({ name, box }) => {
    const tile = tiles.get(name);
    return tile ? [{ box, tile: keep(tiles, name, tile, MOST_TILES) }] : [];
  });
  return { parts, complete: wanted.length > 0 && !missing.length };
}
