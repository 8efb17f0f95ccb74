/** A copy of each unsaved edit in the browser's own storage, which outlives the tab and needs no server. */

/** @import {Doc, Sheet, Task} from "../types.js" */
/** @typedef {{id: number, revision: number, sheet: Sheet, tasks: Task[], known: string[]}} Draft */

import { state } from "./state.js";

const TAB = Math.random().toString(36).slice(2);
const prefix = () => `iadet/${state.status?.project}/`;

/** False if the browser has no room for it. @param {Doc} doc */
export function keepDraft({ id, revision, sheet, tasks, known }) {
  try {
    localStorage.setItem(`${prefix()}${TAB}/${id}`, JSON.stringify({ id, revision, sheet, tasks: [...tasks], known }));
    return true;
  } catch {
    return false;
  }
}

/** @param {Doc} doc */
export const dropDraft = (doc) => localStorage.removeItem(`${prefix()}${TAB}/${doc.id}`);

/** What other tabs of this project left unsaved. */
export function leftDrafts() {
  return Object.entries(localStorage)
    .filter(([name]) => name.startsWith(prefix()))
    .map(([name, text]) => ({
      draft: /** @type {Draft} */ (JSON.parse(text)),
      drop: () => localStorage.removeItem(name),
    }));
}
