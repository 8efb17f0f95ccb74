/** A grid of images that probably hold nothing, which one key confirms. */

/** @import {EmptyImage} from "../types.js" */

import { api } from "../api.js";
import { fill, html, write } from "../dom.js";
import { confirmManyEmpty } from "../model/bulk.js";
import { open } from "../model/navigation.js";
import { flush } from "../model/saving.js";
import { attempt, hasModel, ignoreRefusal, on, state } from "../model/state.js";
import { capitalised, NEEDS_MODEL, number } from "../words.js";
import { commandButton } from "./buttons.js";
import { crop, moveFocus } from "./crops.js";
import { openDialog } from "./dialog.js";

/** All are in sight at once, so that none is confirmed unseen. */
const CELLS = 24;
const MOST_ASKED = 1000;
const THUMBNAIL_SIZE = 256;
const ASK_AGAIN_MS = 1000;

/** @type {{reload: () => Promise<void>, confirm: () => Promise<void>} | null} */
let shown = null;
on(["bulk"], () => shown && attempt(shown.reload));

export const isGridOpen = () => shown !== null;
export const confirmGrid = () => shown?.confirm();

function whyNone() {
  if (!hasModel()) return NEEDS_MODEL;
  if (state.order?.problem) return `${capitalised(state.order.problem)}.`;
  const scored = state.order?.scored ? ` It has ranked ${number(state.order.scored)} so far.` : "";
  return `No image is likely to be empty yet. The model needs a few done images with objects, and a few without.${scored}`;
}

export async function showEmpties() {
  /** @type {{id: number, tile: HTMLButtonElement, loading: boolean}[]} */
  let cells = [];
  /** They stay to be labelled, and out of the later grids. @type {Set<number>} */
  const takenOut = new Set();
  let busy = false;
  let loads = 0;

  const chosen = () => cells.map(({ id }) => id).filter((id) => !takenOut.has(id));

  function update() {
    for (const { id, tile } of cells) tile.ariaPressed = String(!takenOut.has(id));
    const count = chosen().length;
    confirmButton.disabled = busy || !cells.length || cells.some(({ loading }) => loading);
    write(
      confirmText,
      !cells.length ? "Confirm as empty" : count ? `Confirm ${number(count)} as empty` : "Show others",
    );
  }

  /** @param {EmptyImage} image */
  function makeCell({ id, path }) {
    const picture = crop(id, THUMBNAIL_SIZE);
    const click = () => {
      if (!takenOut.delete(id)) takenOut.add(id);
      update();
    };
    const dblclick = () => {
      close();
      return open(id);
    };
    const attributes = { type: "button", title: path, "aria-label": `${path} is empty`, click, dblclick };
    const cell = { id, tile: html("button", attributes, picture), loading: true };
    for (const outcome of ["load", "error"])
      picture.addEventListener(outcome, () => {
        cell.loading = false;
        if (outcome === "error") takenOut.add(id);
        update();
      });
    return cell;
  }

  async function reload() {
    const load = ++loads;
    const images = await api.likelyEmpty(Math.min(CELLS + takenOut.size, MOST_ASKED));
    if (load !== loads) return;
    cells = images
      .filter(({ id }) => !takenOut.has(id))
      .slice(0, CELLS)
      .map(makeCell);
    fill(grid, ...cells.map(({ tile }) => tile), !cells.length && html("p", { class: "blank" }, whyNone()));
    if (document.activeElement === document.body) dialog.focus();
    update();
  }

  async function confirm() {
    if (confirmButton.disabled) return;
    busy = true;
    update();
    dialog.focus();
    try {
      if (chosen().length) await confirmManyEmpty(chosen());
    } finally {
      cells = [];
      busy = false;
      await reload();
    }
  }

  const confirmText = html("span", {}, "Confirm as empty");
  const confirmButton = commandButton("confirmEmpties", confirmText, "primary");
  const grid = html("div", { class: "crops" });
  const advice = "Click any image that holds an object, to leave it for labelling. Double-click opens it.";
  const { dialog, close, closed } = openDialog(
    "Likely empty images",
    "wide gallery empties",
    html("div", { class: "row" }, html("span", { class: "grow facts" }, advice), confirmButton),
    grid,
  );
  dialog.addEventListener("keydown", (event) => moveFocus(grid, event));
  const asking = setInterval(() => cells.length || reload().catch(ignoreRefusal), ASK_AGAIN_MS);
  shown = { reload: async () => (busy ? undefined : reload()), confirm };
  update();
  await flush();
  await attempt(reload);
  await closed;
  shown = null;
  clearInterval(asking);
}
