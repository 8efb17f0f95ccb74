/** Where the image lies on the stage: screen = image * scale + (x, y), in CSS pixels. */

/** @import {Corners, Point, Size} from "../types.js" */
/** @typedef {{scale: number, x: number, y: number}} Viewport */

import { centre, clamp } from "./geometry.js";

const MARGIN = 14;
const LARGEST_SCALE = 64;

/** @param {Viewport} view @param {Point} point @returns {Point} */
export const toImage = (view, [x, y]) => [(x - view.x) / view.scale, (y - view.y) / view.scale];

/** @param {Viewport} view @param {Point} point @returns {Point} */
export const toScreen = (view, [x, y]) => [x * view.scale + view.x, y * view.scale + view.y];

/** @param {Viewport} view @param {Corners} box @returns {Corners} */
export function boxOnScreen({ scale, x, y }, box) {
  return [box[0] * scale + x, box[1] * scale + y, box[2] * scale + x, box[3] * scale + y];
}

/** The part of the image's plane that the stage shows. @param {Viewport} view @param {Size} stage @returns {Corners} */
export const visible = (view, stage) => [...toImage(view, [0, 0]), ...toImage(view, [stage.width, stage.height])];

/** `box` in the middle of the stage, as large as fits. @param {Corners} box @param {Size} stage @returns {Viewport} */
export function framing(box, stage, margin = MARGIN) {
  const [width, height] = [stage.width, stage.height].map((side) => Math.max(side - 2 * margin, 1));
  const scale = Math.min(width / (box[2] - box[0]), height / (box[3] - box[1]), LARGEST_SCALE);
  return centred(scale, centre(box), stage);
}

/** @param {number} scale @param {Point} point @param {Size} stage @returns {Viewport} */
export const centred = (scale, [x, y], stage) => ({
  scale,
  x: stage.width / 2 - x * scale,
  y: stage.height / 2 - y * scale,
});

/** @param {Size} image @param {Size} stage */
export const fitted = (image, stage) => framing([0, 0, image.width, image.height], stage);

/** Shifted, but never so far that the image leaves the stage's middle. @param {Viewport} view @param {Point} shift @param {Size} image @param {Size} stage */
export function panned({ scale, x, y }, [dx, dy], image, stage) {
  return {
    scale,
    x: clamp(x + dx, stage.width / 2 - image.width * scale, stage.width / 2),
    y: clamp(y + dy, stage.height / 2 - image.height * scale, stage.height / 2),
  };
}

/** Zoomed so that `anchor`, on the screen, stays put. Null once the whole image fits. @param {Viewport} view @param {number} factor @param {Point} anchor @param {Size} image @param {Size} stage */
export function zoomed(view, factor, anchor, image, stage) {
  const scale = Math.min(view.scale * factor, LARGEST_SCALE);
  if (scale <= fitted(image, stage).scale * 1.0001) return null;
  const [x, y] = toImage(view, anchor);
  return panned({ scale, x: anchor[0] - x * scale, y: anchor[1] - y * scale }, [0, 0], image, stage);
}
