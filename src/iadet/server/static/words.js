/** Wording that several parts share. */

/** @import {ImageState, View} from "./types.js" */

/** @type {Record<ImageState, string>} */
export const STATE_NAMES = { unseen: "To do", in_progress: "In progress", skipped: "Skipped", done: "Done" };

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** "1 box", "2,000 boxes". @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : /[xs]$/.test(noun) ? "es" : "s"}`;
}

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Why an image cannot be labelled, if it cannot. @param {Pick<View, "problem" | "missing">} image */
export function obstacle(image) {
  return image.missing ? "The file is missing" : image.problem && `Unreadable: ${image.problem}`;
}
