/** How boxes look. A proposal is green and dashed, a box solid, so colour is never the only difference. */

/** @import {Corners, Item} from "../types.js" */
/** @import {Viewport} from "../model/viewport.js" */

import { colourOf, nameOf } from "../model/classes.js";
import { boxOnScreen } from "../model/viewport.js";
import { percent } from "../words.js";

export const PROPOSAL_COLOUR = "#2df0a8";
const SHADE = "rgb(0 0 0 / 0.4)";
const TAG_HEIGHT = 17;
const TAG_FONT = `600 11px ${getComputedStyle(document.body).fontFamily}`;
const LONGEST_TAG = 28;
/** Past this many, a dark rim round each box costs more than it helps. */
const MOST_WITH_RIMS = 300;

/** @param {Item} item */
export const isProposal = (item) => item.origin === undefined;

/** @param {Item} item */
export const inkOf = (item) => (isProposal(item) ? PROPOSAL_COLOUR : colourOf(item.classId));

/** @param {CanvasRenderingContext2D} pen @param {Corners[]} boxes On the screen. @param {string} ink @param {number} width @param {number[]} [dashes] */
export function outline(pen, boxes, ink, width, dashes = [], rim = true) {
  for (const [colour, extra] of /** @type {const} */ ([
    [SHADE, 2],
    [ink, 0],
  ]).slice(rim ? 0 : 1)) {
    pen.setLineDash(extra ? [] : dashes);
    pen.strokeStyle = colour;
    pen.lineWidth = width + extra;
    for (const [x1, y1, x2, y2] of boxes)
      pen.strokeRect(Math.round(x1), Math.round(y1), Math.round(x2) - Math.round(x1), Math.round(y2) - Math.round(y1));
  }
  pen.setLineDash([]);
}

/** @param {CanvasRenderingContext2D} pen @param {Corners[]} boxes On the screen. @param {string} ink @param {number} opacity */
export function tint(pen, boxes, ink, opacity) {
  pen.fillStyle = ink;
  pen.globalAlpha = opacity;
  for (const [x1, y1, x2, y2] of boxes) pen.fillRect(x1, y1, x2 - x1, y2 - y1);
  pen.globalAlpha = 1;
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Item[]} items */
export function paintItems(pen, view, items, opacity = 0) {
  /** @type {Map<number, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const look = isProposal(item) ? 0 : item.classId;
    if (!groups.get(look)?.push(item)) groups.set(look, [item]);
  }
  for (const group of groups.values()) {
    const boxes = group.map((item) => boxOnScreen(view, item.box));
    if (opacity) tint(pen, boxes, inkOf(group[0]), opacity);
    outline(pen, boxes, inkOf(group[0]), 2, isProposal(group[0]) ? [7, 4] : [], items.length <= MOST_WITH_RIMS);
  }
}

/** Dim all but the surroundings of a box, and ring them. @param {CanvasRenderingContext2D} pen @param {Corners} whole @param {Corners} box Both on the screen. */
export function spotlight(pen, whole, [x1, y1, x2, y2]) {
  const margin = 14;
  const hole = new Path2D();
  hole.roundRect(x1 - margin, y1 - margin, x2 - x1 + 2 * margin, y2 - y1 + 2 * margin, margin);
  tint(pen, [whole], "#000000", 0.4);
  pen.globalCompositeOperation = "destination-out";
  pen.fill(hole);
  pen.globalCompositeOperation = "source-over";
  pen.strokeStyle = "#ffffff";
  pen.lineWidth = 1.5;
  pen.stroke(hole);
}

/** Black or white, whichever reads better on `colour`. @param {string} colour */
function textOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((start) => (parseInt(colour.slice(start, start + 2), 16) / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.26 ? "#101214" : "#ffffff";
}

/** Write an item's class at its corner. @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {Item} item @returns {Corners} the place that it took */
export function paintTag(pen, view, item) {
  const name = nameOf(item.classId);
  const marks = [
    isProposal(item) && percent(item.score ?? 0),
    item.difficult && "(difficult)",
    item.iscrowd && "(crowd)",
  ];
  const text = [name.length > LONGEST_TAG ? `${name.slice(0, LONGEST_TAG)}…` : name, ...marks]
    .filter(Boolean)
    .join(" ");
  const [left, top] = boxOnScreen(view, item.box).map(Math.round);
  pen.font = TAG_FONT;
  const width = Math.ceil(pen.measureText(text).width) + 10;
  const [x, y] = [Math.max(left - 1, 0), Math.max(top - TAG_HEIGHT, 0)];
  pen.fillStyle = isProposal(item) ? "rgb(8 28 22 / 0.85)" : inkOf(item);
  pen.beginPath();
  pen.roundRect(x, y, width, TAG_HEIGHT, [4, 4, 0, 0]);
  pen.fill();
  pen.fillStyle = isProposal(item) ? PROPOSAL_COLOUR : textOn(inkOf(item));
  pen.textBaseline = "middle";
  pen.fillText(text, x + 5, y + TAG_HEIGHT / 2 + 0.5);
  return [x, y, x + width, y + TAG_HEIGHT];
}

/** @param {HTMLCanvasElement} canvas @param {{width: number, height: number}} size In CSS pixels. @returns a pen on the cleared canvas */
export function freshPen(canvas, size) {
  const [width, height] = [size.width, size.height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, size.width + 1, size.height + 1);
  return pen;
}

/** Edges fall on whole pixels, so that tiles leave no seams. @param {CanvasRenderingContext2D} pen @param {Viewport} view @param {ImageBitmap} picture @param {Corners} box */
export function paintPicture(pen, view, picture, box) {
  const [x1, y1, x2, y2] = boxOnScreen(view, box).map((edge) => Math.round(edge * devicePixelRatio) / devicePixelRatio);
  const enlargement = ((x2 - x1) * devicePixelRatio) / picture.width;
  pen.imageSmoothingEnabled = enlargement < 6 || box[2] - box[0] > picture.width;
  pen.imageSmoothingQuality = enlargement < 0.5 ? "medium" : "low";
  pen.drawImage(picture, x1, y1, x2 - x1, y2 - y1);
}
