/** Arithmetic on boxes, in image pixels. */

/** @import {Corners, Edges, Item, Point, Size} from "../types.js" */

const SAME_OBJECT_IOU = 0.5;

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {Corners} box */
export const area = (box) => (box[2] - box[0]) * (box[3] - box[1]);

/** @param {Corners} box @returns {Point} */
export const centre = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];

/** @param {Corners} box @param {Point} point */
export const contains = (box, [x, y]) => x >= box[0] && x <= box[2] && y >= box[1] && y <= box[3];

/** @param {Corners} a @param {Corners} b */
export const touches = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/** The box between two opposite corners, cut to the image. @param {Point} a @param {Point} b @param {Size} size @returns {Corners} */
export function between(a, b, size) {
  const [x1, x2] = [a[0], b[0]].map((x) => Math.round(100 * clamp(x, 0, size.width)) / 100);
  const [y1, y2] = [a[1], b[1]].map((y) => Math.round(100 * clamp(y, 0, size.height)) / 100);
  return [Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)];
}

/** @param {Corners[]} boxes @returns {Corners} */
export function enclosing(boxes) {
  return boxes.reduce((a, b) => [
    Math.min(a[0], b[0]),
    Math.min(a[1], b[1]),
    Math.max(a[2], b[2]),
    Math.max(a[3], b[3]),
  ]);
}

/** @param {Corners} a @param {Corners} b */
export function iou(a, b) {
  if (!touches(a, b)) return 0;
  const shared = (Math.min(a[2], b[2]) - Math.max(a[0], b[0])) * (Math.min(a[3], b[3]) - Math.max(a[1], b[1]));
  return shared / (area(a) + area(b) - shared);
}

/** Those of `items` that are not on the same object as any of `others`. @param {Item[]} items @param {Item[]} others */
export function apartFrom(items, others, threshold = SAME_OBJECT_IOU) {
  return items.filter((item) => !others.some((other) => iou(item.box, other.box) >= threshold));
}

/** @param {Corners} box @param {Point} point */
export function borderDistance(box, [x, y]) {
  const dx = Math.max(box[0] - x, x - box[2]);
  const dy = Math.max(box[1] - y, y - box[3]);
  return dx > 0 || dy > 0 ? Math.hypot(Math.max(dx, 0), Math.max(dy, 0)) : -Math.max(dx, dy);
}

/** @param {Item[]} items @param {(item: Item) => number} cost */
function least(items, cost) {
  let best = null;
  let lowest = Infinity;
  for (const item of items) {
    const value = cost(item);
    if (value < lowest) [best, lowest] = [item, value];
  }
  return best;
}

/** @param {Item[]} items @param {Point} point */
export const nearestBorder = (items, point) => least(items, (item) => borderDistance(item.box, point));

/** The item whose border is within `reach`, else the smallest around the point. @param {Item[]} items @param {Point} point @param {number} reach */
export function itemAt(items, point, reach) {
  const near = nearestBorder(items, point);
  if (near && borderDistance(near.box, point) <= reach) return near;
  return least(items, (item) => (contains(item.box, point) ? area(item.box) : Infinity));
}

/** A box's corners and the middles of its sides, with the edges that each moves. @param {Corners} box */
export function handles(box) {
  const [x, y] = centre(box);
  const places = [
    [0, 0],
    [2, 0],
    [0, 2],
    [2, 2],
    [1, 0],
    [1, 2],
    [0, 1],
    [2, 1],
  ];
  return places.map(([column, row]) => ({
    at: /** @type {Point} */ ([[box[0], x, box[2]][column], [box[1], y, box[3]][row]]),
    edges: /** @type {Edges} */ ([column === 0, row === 0, column === 2, row === 2]),
  }));
}

/** @type {Edges} */
export const ALL_EDGES = [true, true, true, true];

/**
 * `items` with `edges` shifted. A move stops at the image's border; a resize that would leave no area does nothing.
 * @param {Item[]} items @param {Edges} edges @param {Point} shift @param {Size} size @returns {Item[]}
 */
export function reshaped(items, edges, [dx, dy], size) {
  if (items.length && edges.every(Boolean)) {
    const all = enclosing(items.map((item) => item.box));
    [dx, dy] = [clamp(dx, -all[0], size.width - all[2]), clamp(dy, -all[1], size.height - all[3])];
  }
  return items.map((item) => {
    const [x1, y1, x2, y2] = item.box.map((value, edge) => value + (edges[edge] ? (edge % 2 ? dy : dx) : 0));
    const box = between([x1, y1], [x2, y2], size);
    return area(box) > 0 ? { ...item, box } : item;
  });
}
