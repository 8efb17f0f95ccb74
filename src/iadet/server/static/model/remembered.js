/** Small things that this browser keeps about the project, across reloads. */

import { state } from "./state.js";

/** @param {string} name */
const place = (name) => `iadet-${name}/${state.status?.project}`;

/** @param {string} name @returns {any} null if nothing is kept */
export const recall = (name) => JSON.parse(localStorage.getItem(place(name)) ?? "null");

/** @param {string} name @param {unknown} value */
export const remember = (name, value) => localStorage.setItem(place(name), JSON.stringify(value));
