/** The crops of one class, where a wrong box stands out, to relabel or remove many at once. */

/** @import {FoundBox} from "../types.js" */

import { api } from "../api.js";
import { button, fill, html, write } from "../dom.js";
import { keyName } from "../keys.js";
import { editMany } from "../model/bulk.js";
import { liveClasses, nameOf } from "../model/classes.js";
import { loadDoc } from "../model/docs.js";
import { open } from "../model/navigation.js";
import { flush } from "../model/saving.js";
import { attempt, on, select, state } from "../model/state.js";
import { number } from "../words.js";
import { pickClass } from "./class-picker.js";
import { crop, moveFocus } from "./crops.js";
import { openDialog } from "./dialog.js";

const PAGE = 120;
const CROP_SIZE = 128;

/** Reloads the open gallery. @type {(() => unknown) | null} */
let reloadOpen = null;
on(["bulk"], () => reloadOpen && attempt(reloadOpen));

export async function showGallery() {
  /** @type {{found: FoundBox, tile: HTMLButtonElement}[]} */
  let cells = [];
  let anchor = 0;
  let complete = false;
  let loading = Promise.resolve();

  const chosen = () => cells.filter(({ tile }) => tile.ariaPressed === "true").map(({ found }) => found);

  function update() {
    const count = chosen().length;
    write(
      summary,
      count
        ? `${number(count)} selected`
        : cells.length
          ? "Click crops to select them. Double-click opens the image."
          : "This class has no boxes yet.",
    );
    for (const action of [relabel, remove]) action.disabled = !count;
    jump.disabled = count !== 1;
  }

  /** @param {number} from @param {number} to @param {boolean} pressed */
  function mark(from, to, pressed) {
    for (const { tile } of cells.slice(Math.min(from, to), Math.max(from, to) + 1)) tile.ariaPressed = String(pressed);
    update();
  }

  /** @param {FoundBox} found */
  async function visit({ image_id, index }) {
    close();
    const doc = await loadDoc(image_id);
    await open(image_id);
    select(doc.sheet.boxes.slice(index, index + 1));
  }

  /** @param {FoundBox} found @param {number} index */
  function makeTile(found, index) {
    /** @param {MouseEvent} event */
    const click = (event) => {
      mark(event.shiftKey ? anchor : index, index, event.shiftKey || tile.ariaPressed !== "true");
      anchor = index;
    };
    const attributes = {
      type: "button",
      title: found.path,
      "aria-label": `Box ${found.index + 1} of ${found.path}`,
      "aria-pressed": false,
    };
    /** @type {HTMLButtonElement} */
    const tile = html(
      "button",
      { ...attributes, click, dblclick: () => visit(found) },
      crop(found.image_id, CROP_SIZE, found.box),
    );
    return tile;
  }

  /** Add the next page; or with `afresh`, replace as many crops as there are, so that the place is kept. */
  function load(afresh = false) {
    loading = loading.then(() =>
      attempt(async () => {
        if (complete && !afresh) return;
        const kept = afresh ? [] : cells;
        const wanted = afresh ? Math.max(cells.length, PAGE) : PAGE;
        /** @type {FoundBox[]} */
        const added = [];
        do {
          const last = added.at(-1) ?? kept.at(-1)?.found;
          const page = await api.boxes({
            label: nameOf(Number(classes.value)),
            after_image: last?.image_id,
            after_index: last?.index,
            limit: PAGE,
          });
          added.push(...page);
          complete = page.length < PAGE;
        } while (!complete && added.length < wanted);
        cells = [...kept, ...added.map((found, index) => ({ found, tile: makeTile(found, kept.length + index) }))];
        if (afresh) fill(grid);
        grid.append(...cells.slice(kept.length).map(({ tile }) => tile));
        if (document.activeElement === document.body) dialog.focus();
        update();
        nearEnd.unobserve(end);
        nearEnd.observe(end);
      }),
    );
    return loading;
  }

  async function relabelChosen() {
    const boxes = chosen();
    const classId = await pickClass("Change class", Number(classes.value));
    if (classId)
      await editMany(
        () => api.relabelBoxes(boxes, nameOf(classId)),
        (count) => `Changed ${count} to “${nameOf(classId)}”.`,
      );
  }

  function changeClass() {
    cells = [];
    scroller.scrollTop = 0;
    return load(true);
  }

  const options = liveClasses().map(({ id, name }) =>
    html("option", { value: id, selected: id === state.classId }, name),
  );
  const classes = html("select", { "aria-label": "Class", change: changeClass }, ...options);
  const summary = html("span", { class: "grow facts" });
  const all = button("Select all shown", () => mark(0, cells.length, chosen().length < cells.length));
  const jump = button("Open image", () => visit(chosen()[0]));
  const relabel = button("Change class", relabelChosen);
  const remove = button(
    "Remove",
    () =>
      editMany(
        () => api.removeBoxes(chosen()),
        (count) => `Removed ${count}.`,
      ),
    "danger",
  );
  const [grid, end] = [html("div", { class: "crops" }), html("div")];
  const scroller = html("div", { class: "scroller" }, grid, end);
  const nearEnd = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && load(), {
    root: scroller,
    rootMargin: "400px",
  });
  const { dialog, close, closed } = openDialog(
    "Review boxes",
    "wide gallery",
    html("div", { class: "row" }, classes, summary, all, jump, relabel, remove),
    scroller,
  );

  /** @type {Record<string, HTMLButtonElement>} */
  const shortcuts = { "Mod A": all, C: relabel, Delete: remove, Backspace: remove };
  dialog.addEventListener("keydown", (event) => {
    const target = event.target === classes ? undefined : shortcuts[keyName(event)];
    if (target) event.preventDefault();
    target?.click();
    if (event.target !== classes) moveFocus(grid, event);
  });
  reloadOpen = () => load(true);
  await flush();
  await load();
  await closed;
  reloadOpen = null;
  nearEnd.disconnect();
}
