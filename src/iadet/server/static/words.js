/** Wording that several parts share. */

/** @import {ImageState, View} from "./types.js" */

/** @type {Record<ImageState, string>} */
export const STATE_NAMES = { unseen: "To do", in_progress: "In progress", skipped: "Skipped", done: "Done" };

/** @type {Record<string, {title: string, about: string}>} */
const ORDERS = {
  random: { title: "At random", about: "Every image has the same chance" },
  file: { title: "By name", about: "For frames that belong in sequence" },
  likely: { title: "Likely first", about: "Those that probably hold an object: for mostly empty folders" },
  informative: { title: "Informative first", about: "New scenes with objects: for a good model from few images" },
};

/** An installed package may add an order. @param {string} name */
export const orderWords = (name) => ORDERS[name] ?? { title: name, about: "" };

export const NEEDS_MODEL = "This needs the model, which is not running.";

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** "1 box", "2,000 boxes". @param {number} count @param {string} noun */
export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : /[xs]$/.test(noun) ? "es" : "s"}`;
}

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(Math.round(seconds / 360) / 10)} h`;
}

/** @param {number} at In Unix seconds. */
export const moment = (at) => new Date(at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** Why an image cannot be labelled, if it cannot. @param {Pick<View, "problem" | "missing">} image */
export function obstacle(image) {
  return image.missing ? "The file is missing" : image.problem && `Unreadable: ${image.problem}`;
}
