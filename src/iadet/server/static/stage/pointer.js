/** The mouse, trackpad and pen on the stage. */

/** @import {Edges, Item, Point} from "../types.js" */

import { element } from "../dom.js";
import { holdsMod } from "../keys.js";
import { boxAt, candidateAt } from "../model/assisting.js";
import { draw, remove, reshapeSelected } from "../model/editing.js";
import { ALL_EDGES, area, between, centre, contains, itemAt, nearestBorder } from "../model/geometry.js";
import { attempt, changed, editable, on, select, selectedItems, shownItems, state, viewport } from "../model/state.js";
import { panBy, zoomBy } from "../model/viewing.js";
import { boxOnScreen, toImage, toScreen } from "../model/viewport.js";
import { askForFirstClass } from "../panels/class-picker.js";
import { handlesOnScreen, tagAt } from "./layers.js";

/** In screen pixels: how near counts as on a handle, how far a click may slip, and the smallest side drawn. */
const REACH = 6;
const SLIP = 5;
const SMALLEST_SIDE = 3;
/** A right click is often made on the move, so where nothing can pan it may slip this far. */
const RIGHT_SLIP = 30;
const SCROLL_GAP_MS = 200;

const surface = element("overlay", HTMLCanvasElement);
/** The pointer on the screen, and the keys held with it. @type {{at: Point, selecting: boolean, drawing: boolean} | null} */
let pose = null;
/** @type {{at: Point, dragged: boolean, drag?: (shift: Point) => void, release: (dragged: boolean) => void} | null} */
let press = null;
let trackpadUntil = 0;
let pressesSinceDeselecting = Infinity;

/** @param {Point} a @param {Point} b */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** The edges of the selected box that are under the pointer; all of them inside it. @param {Item} item @param {Point} at @returns {Edges | null} */
function edgesAt(item, [x, y]) {
  const [x1, y1, x2, y2] = boxOnScreen(viewport(), item.box);
  if (!contains([x1 - REACH, y1 - REACH, x2 + REACH, y2 + REACH], [x, y])) return null;
  const [across, down] = [Math.min(REACH, (x2 - x1) / 4), Math.min(REACH, (y2 - y1) / 4)];
  /** @type {Edges} */
  const edges = [x < x1 + across, y < y1 + down, x > x2 - across, y > y2 - down];
  return edges.some(Boolean) ? edges : ALL_EDGES;
}

/** What a press here would take hold of. Elsewhere it draws, even inside a box. @returns {{item: Item, edges: Edges} | null} */
function grip() {
  if (!pose || !state.pointer || pose.drawing) return null;
  const { at } = pose;
  const { hovered } = state;
  const selected = selectedItems();
  const edges = selected.length === 1 ? edgesAt(selected[0], at) : null;
  if (edges && edges !== ALL_EDGES) return { item: selected[0], edges };
  const handle =
    hovered && selected.length < 2 && handlesOnScreen(hovered).find((handle) => distance(handle.at, at) <= REACH);
  if (handle) return { item: hovered, edges: handle.edges };
  const item = tagAt(at) ?? (pose.selecting ? hovered : itemAt(selected, state.pointer, 0));
  return item && { item, edges: ALL_EDGES };
}

function cursor() {
  const edges = state.gesture ? state.gesture.kind === "reshape" && state.gesture.edges : grip()?.edges;
  if (press?.drag && press.dragged) return "grabbing";
  if (!state.picture) return "default";
  if (!edges)
    return state.gesture ? "crosshair" : pose?.selecting ? "default" : state.tool === "click" ? "cell" : "crosshair";
  const [left, top, right, bottom] = edges;
  return edges === ALL_EDGES ? "move" : `${top ? "n" : bottom ? "s" : ""}${left ? "w" : right ? "e" : ""}-resize`;
}

/** Work out what is under the pointer, which also changes when the picture moves beneath it. */
function look() {
  const view = viewport();
  const point = pose && toImage(view, pose.at);
  const free = pose && point && !state.gesture && !press?.drag && !pose.drawing;
  state.pointer = point;
  state.pressed = press !== null;
  state.hovered = free ? (tagAt(toScreen(view, point)) ?? itemAt(shownItems(), point, REACH / view.scale)) : null;
  state.ghost = free && !state.hovered && !state.selection.size ? candidateAt(point) : null;
  surface.style.cursor = cursor();
  changed("pointer");
}

/** @param {MouseEvent} event */
function follow(event) {
  pose = {
    at: [event.offsetX, event.offsetY],
    selecting: state.tool === "select" || holdsMod(event),
    drawing: event.altKey,
  };
  look();
}

function endGesture() {
  const { gesture, pointer, doc, classId } = state;
  state.gesture = null;
  if (!gesture || !pointer || !doc) return;
  const box = between(gesture.from, pointer, doc.view);
  const side = Math.min(box[2] - box[0], box[3] - box[1]) * viewport().scale;
  if (gesture.kind === "reshape")
    reshapeSelected(gesture.edges, [pointer[0] - gesture.from[0], pointer[1] - gesture.from[1]]);
  else if (gesture.kind === "area") select(shownItems().filter((item) => contains(box, centre(item.box))));
  else if (classId && side >= SMALLEST_SIDE && area(box) > 0) draw(box, classId);
}

/** A second click on the first corner makes no box; it selects the one that is there. @param {Point} at @param {Point} point */
function secondCorner(at, point) {
  if (!state.gesture || distance(at, toScreen(viewport(), state.gesture.from)) > SLIP) return endGesture();
  state.gesture = null;
  const item = itemAt(shownItems(), point, REACH / viewport().scale);
  select(item ? [item] : []);
}

/** Begin what the main button does at `from`. @param {PointerEvent} event @param {Point} at @param {Point} from @returns {(dragged: boolean) => void} its end */
function pressMain(event, at, from) {
  const { classId } = state;
  const held = grip();
  const selecting = pose?.selecting;
  /** @param {() => void} onClick @returns {(dragged: boolean) => void} */
  const dragOr = (onClick) => (dragged) => (dragged ? endGesture() : onClick());
  const cancel = () => void (state.gesture = null);

  if (state.gesture) return () => secondCorner(pose?.at ?? at, from);
  if (event.shiftKey && selecting && held) {
    const { item } = held;
    return () => select(shownItems().filter(({ key }) => state.selection.has(key) !== (key === item.key)));
  }
  if (held && !event.shiftKey) {
    if (!state.selection.has(held.item.key)) select([held.item]);
    state.gesture = { kind: "reshape", from, edges: held.edges };
    return dragOr(cancel);
  }
  const wasSelected = selectedItems().length > 0;
  if (wasSelected) pressesSinceDeselecting = 0;
  select([]);
  if (selecting) {
    state.gesture = { kind: "area", from };
    return dragOr(cancel);
  }
  if (!classId) return () => attempt(askForFirstClass);
  state.gesture = { kind: "draw", from };
  if (!event.shiftKey && state.tool !== "click") return dragOr(() => wasSelected && cancel());
  return dragOr(() => {
    cancel();
    if (state.doc && contains([0, 0, state.doc.view.width, state.doc.view.height], from))
      attempt(() => boxAt(from, classId));
  });
}

/** @param {Point} point */
function rightClick(point) {
  const nearest = (pose && tagAt(pose.at)) ?? nearestBorder(shownItems(), point);
  if (state.gesture) state.gesture = null;
  else if (nearest) remove([nearest]);
}

/** @param {PointerEvent} event */
function onDown(event) {
  follow(event);
  const { pointer } = state;
  if (!editable() || !pose || !pointer || press || event.button > 2) return;
  surface.setPointerCapture(event.pointerId);
  state.pressedAt = performance.now();
  pressesSinceDeselecting++;
  const { at } = pose;
  // On a Mac, a click with Control is a right click.
  const right = event.button === 2 || (event.ctrlKey && !holdsMod(event));
  const pans = () => state.zoom || distance(pose?.at ?? at, at) > RIGHT_SLIP;
  if (right)
    press = { at, dragged: false, drag: panBy, release: (dragged) => (dragged && pans()) || rightClick(pointer) };
  else if (event.button === 1) press = { at, dragged: false, drag: panBy, release() {} };
  else press = { at, dragged: false, release: pressMain(event, at, pointer) };
  look();
}

/** @param {PointerEvent} event */
function onMove(event) {
  /** @type {Point} */
  const at = [event.offsetX, event.offsetY];
  state.movedAt = performance.now();
  if (press) press.dragged ||= distance(at, press.at) > SLIP;
  if (press?.dragged && pose) press.drag?.([at[0] - pose.at[0], at[1] - pose.at[1]]);
  follow(event);
}

/** @param {PointerEvent} event */
function onUp(event) {
  follow(event);
  const ended = press;
  press = null;
  state.pressedAt = performance.now();
  if (editable()) ended?.release(ended.dragged);
  changed("sheet");
}

/** If the first click only ended a selection, the second has begun a box that nobody meant. */
function onDoubleClick() {
  if (!pose || !state.pointer || !state.gesture || pressesSinceDeselecting !== 1) return;
  secondCorner(pose.at, state.pointer);
  changed("sheet");
}

/** A wheel or a pinch zooms. Two fingers pan: unlike a wheel's notches, they start small or go sideways. @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  if (!pose) follow(event);
  const { deltaMode, deltaX, deltaY, timeStamp } = event;
  const gentle = deltaMode === WheelEvent.DOM_DELTA_PIXEL && Number.isInteger(deltaY) && Math.abs(deltaY) < 12;
  if (!event.ctrlKey && (deltaX !== 0 || gentle || timeStamp < trackpadUntil)) {
    trackpadUntil = timeStamp + SCROLL_GAP_MS;
    panBy([-deltaX, -deltaY]);
  } else {
    const pixels = deltaMode === WheelEvent.DOM_DELTA_PIXEL ? deltaY : deltaY * 33;
    zoomBy(Math.exp(-Math.sign(pixels) * Math.min(Math.abs(pixels) * 0.01, 0.25)));
  }
}

export function startPointer() {
  surface.addEventListener("pointerdown", onDown);
  surface.addEventListener("pointermove", onMove);
  surface.addEventListener("pointerup", onUp);
  surface.addEventListener("dblclick", onDoubleClick);
  surface.addEventListener("pointercancel", () => {
    press = state.gesture = null;
    look();
  });
  surface.addEventListener("pointerleave", () => {
    pose = null;
    look();
  });
  surface.addEventListener("wheel", onWheel, { passive: false });
  surface.addEventListener("contextmenu", (event) => event.preventDefault());
  on(["image"], () => (press = null));
  on(["view", "sheet"], look);
}
