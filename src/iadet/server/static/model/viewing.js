/** Zooming, panning and stepping through the boxes. */

/** @import {Corners, Point} from "../types.js" */

import { centre, contains, enclosing } from "./geometry.js";
import { changed, select, selectedItems, shownItems, state, viewport } from "./state.js";
import { boxOnScreen, centred, framing, panned, toScreen, visible, zoomed } from "./viewport.js";

/** In screen pixels. */
const SMALLEST_JUDGED = 40;

/** @param {import("./viewport.js").Viewport | null} zoom */
function setZoom(zoom) {
  state.zoom = zoom;
  changed("view");
}

/** Zoom at the pointer, or without one at the middle. @param {number} factor */
export function zoomBy(factor) {
  const { doc, stage, pointer } = state;
  /** @type {Point} */
  const anchor = pointer ? toScreen(viewport(), pointer) : [stage.width / 2, stage.height / 2];
  if (doc) setZoom(zoomed(viewport(), factor, anchor, doc.view, stage));
}

/** @param {Point} shift In screen pixels. */
export function panBy(shift) {
  if (state.doc && state.zoom) setZoom(panned(state.zoom, shift, state.doc.view, state.stage));
}

/** The whole image; or if that is what is shown, the selection. */
export function fit() {
  const boxes = selectedItems().map((item) => item.box);
  setZoom(boxes.length && !state.zoom ? framing(enclosing(boxes), state.stage, state.stage.height / 5) : null);
}

/** Zoom to a box, if it is too small to judge as it is. @param {Corners} box */
export function bringClose(box) {
  const [x1, y1, x2, y2] = boxOnScreen(viewport(), box);
  if (Math.max(x2 - x1, y2 - y1) < SMALLEST_JUDGED) setZoom(framing(box, state.stage, state.stage.height * 0.4));
}

/** Select the next or previous box from the left, and bring it into sight. @param {number} step */
export function stepSelection(step) {
  const items = shownItems().sort((a, b) => a.box[0] - b.box[0] || a.box[1] - b.box[1]);
  const index = items.findIndex((item) => state.selection.has(item.key));
  const item = items.at(index < 0 && step < 0 ? -1 : (index + step) % items.length);
  if (!item) return;
  select([item]);
  const middle = centre(item.box);
  if (state.zoom && !contains(visible(state.zoom, state.stage), middle))
    setZoom(centred(state.zoom.scale, middle, state.stage));
}
