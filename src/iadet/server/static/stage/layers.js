/** The stage's three canvases: the picture, the boxes at rest, and what follows the pointer. Each is painted only when it must be. */

/** @import {Corners, Item, Point} from "../types.js" */

import { element, nextFrame } from "../dom.js";
import { colourOf, liveClasses } from "../model/classes.js";
import { between, contains, enclosing, handles, reshaped, touches } from "../model/geometry.js";
import { detailOf, sizedFor } from "../model/pictures.js";
import { openSuspect } from "../model/reviews.js";
import { changed, on, selectedItems, shownItems, state, viewport } from "../model/state.js";
import { boxOnScreen, toScreen, visible } from "../model/viewport.js";
import {
  freshPen,
  inkOf,
  outline,
  paintItems,
  paintPicture,
  paintTag,
  PROPOSAL_COLOUR,
  spotlight,
  tint,
} from "./painting.js";

/** Tags on more boxes, or on narrower ones, would hide the picture, and with one class say nothing. Hover shows any. */
const MOST_TAGS = 30;
const NARROWEST_TAGGED = 40;
const SMALLEST_WITH_SIDE_HANDLES = 36;

/** @type {{place: Corners, key: number}[]} */
let tags = [];

/** @param {Point} point On the screen. */
export function tagAt(point) {
  const key = tags.findLast((tag) => contains(tag.place, point))?.key;
  return (key && shownItems().find((item) => item.key === key)) || null;
}

/** @param {Item} item */
export function handlesOnScreen(item) {
  const box = boxOnScreen(viewport(), item.box);
  return handles(box).slice(0, Math.min(box[2] - box[0], box[3] - box[1]) < SMALLEST_WITH_SIDE_HANDLES ? 4 : 8);
}

/** @param {string} id */
const penOf = (id) => freshPen(element(id, HTMLCanvasElement), state.stage);

function paintPictureLayer() {
  const pen = penOf("picture");
  const { doc, picture } = state;
  if (!doc || !picture) return;
  const view = viewport();
  const { parts, complete } = detailOf(
    doc.view,
    picture,
    visible(view, state.stage),
    state.zoom ? view.scale * devicePixelRatio : 0,
  );
  if (!complete)
    paintPicture(pen, view, sizedFor(picture, doc.view.width * view.scale * devicePixelRatio), [
      0,
      0,
      doc.view.width,
      doc.view.height,
    ]);
  for (const { tile, box } of parts) paintPicture(pen, view, tile, box);
}

/** In a review of mistakes: the box in doubt, and the model's own. @param {CanvasRenderingContext2D} pen */
function paintSuspect(pen) {
  const suspect = openSuspect();
  if (!suspect || !state.doc || !state.picture || state.boxesHidden) return;
  const { reason, doubted, better = doubted } = suspect;
  const view = viewport();
  const whole = boxOnScreen(view, [0, 0, state.doc.view.width, state.doc.view.height]);
  spotlight(pen, whole, boxOnScreen(view, enclosing([doubted.box, better.box])));
  if (reason === "missing" || reason === "loose") paintItems(pen, view, [better]);
  if (reason === "missing") paintTag(pen, view, better);
}

function paintBoxesLayer() {
  const pen = penOf("boxes");
  const view = viewport();
  const region = visible(view, state.stage);
  const items = shownItems().filter((item) => touches(item.box, region) && !state.selection.has(item.key));
  paintSuspect(pen);
  paintItems(pen, view, items);
  const tagged =
    items.length > MOST_TAGS || liveClasses().length < 2
      ? []
      : items.filter(({ box }) => (box[2] - box[0]) * view.scale >= NARROWEST_TAGGED);
  tags = tagged.map((item) => ({ key: item.key, place: paintTag(pen, view, item) }));
}

/** @param {CanvasRenderingContext2D} pen @param {Item} item @param {number} radius */
function paintHandles(pen, item, radius) {
  pen.fillStyle = "#ffffff";
  pen.strokeStyle = "#101214";
  pen.lineWidth = 1;
  for (const { at } of handlesOnScreen(item)) {
    pen.beginPath();
    pen.arc(Math.round(at[0]), Math.round(at[1]), radius, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
  }
}

/** A light line beside a dark one shows on any picture. @param {CanvasRenderingContext2D} pen @param {Point} point */
function paintGuides(pen, point) {
  const [x, y] = toScreen(viewport(), point).map(Math.round);
  for (const [offset, ink] of /** @type {const} */ ([
    [1, "rgb(0 0 0 / 0.3)"],
    [0, "rgb(255 255 255 / 0.6)"],
  ])) {
    pen.fillStyle = ink;
    pen.fillRect(x + offset, 0, 1, state.stage.height);
    pen.fillRect(0, y + offset, state.stage.width, 1);
  }
}

function paintPointerLayer() {
  const pen = penOf("overlay");
  const { doc, gesture, pointer, hovered, ghost, classId } = state;
  if (!doc || !state.picture) return;
  const view = viewport();
  let selected = selectedItems();
  if (pointer && state.guides && state.tool === "draw" && (gesture || !selected.length)) paintGuides(pen, pointer);
  if (gesture?.kind === "reshape" && pointer) {
    selected = reshaped(
      selected,
      gesture.edges,
      [pointer[0] - gesture.from[0], pointer[1] - gesture.from[1]],
      doc.view,
    );
  } else if (gesture && pointer) {
    const box = [boxOnScreen(view, between(gesture.from, pointer, doc.view))];
    const ink = gesture.kind === "draw" && classId ? colourOf(classId) : "#ffffff";
    tint(pen, box, ink, 0.1);
    outline(pen, box, ink, gesture.kind === "draw" ? 2 : 1, gesture.kind === "draw" ? [] : [4, 4]);
  } else if (hovered && !state.selection.has(hovered.key)) {
    tint(pen, [boxOnScreen(view, hovered.box)], inkOf(hovered), 0.1);
    paintTag(pen, view, hovered);
    paintHandles(pen, hovered, 3.5);
  } else if (ghost) {
    pen.globalAlpha = 0.8;
    outline(pen, [boxOnScreen(view, ghost.box)], PROPOSAL_COLOUR, 1.5, [2, 4]);
    paintTag(pen, view, ghost);
    pen.globalAlpha = 1;
  }
  paintItems(pen, view, selected, 0.22);
  if (selected.length === 1) paintTag(pen, view, selected[0]);
  if (selected.length <= MOST_TAGS)
    for (const item of selected) paintHandles(pen, item, selected.length === 1 ? 4.5 : 3);
}

export function startLayers() {
  on(["view"], nextFrame(paintPictureLayer));
  on(["view", "sheet", "classes"], nextFrame(paintBoxesLayer));
  on(["view", "sheet", "classes", "pointer"], nextFrame(paintPointerLayer));
  new ResizeObserver(([{ contentRect }]) => {
    state.stage = { width: contentRect.width, height: contentRect.height };
    changed("view");
  }).observe(element("stage", HTMLElement));
}
