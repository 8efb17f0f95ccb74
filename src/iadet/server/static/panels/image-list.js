/** The list of images. Only the rows in sight exist, so its length costs nothing. */

/** @import {Filter, ListedImage} from "../types.js" */

import { api } from "../api.js";
import { element, html, icon, nextFrame, refill, soon, write } from "../dom.js";
import { liveClasses, liveId } from "../model/classes.js";
import { firstListed, listQuery, openFromList, placeOf } from "../model/navigation.js";
import { attempt, changed, ignoreRefusal, on, state } from "../model/state.js";
import { obstacle, plural, STATE_NAMES } from "../words.js";
import { showSidebar } from "./appearance.js";
import { crop } from "./crops.js";

const ROW_HEIGHT = 52;
const SPARE_ROWS = 20;
/** In a random order the list stays still, rather than leap and load a screen of thumbnails for each image. */
const FOLLOW_WITHIN_ROWS = 60;

const scroller = element("images", HTMLElement);
const list = element("image-rows", HTMLUListElement);
const search = element("search", HTMLInputElement);
const [subset, ofClass] = ["subset", "of-class"].map((id) => element(id, HTMLSelectElement));

/** The stretch of the list that is held. */
let held = { offset: 0, total: 0, images: /** @type {ListedImage[]} */ ([]) };
/** @type {Map<number, HTMLLIElement>} */
let rows = new Map();
let fetching = false;
let outdated = true;

function rowsInSight() {
  const first = Math.floor(scroller.scrollTop / ROW_HEIGHT);
  return [first, first + Math.ceil(scroller.clientHeight / ROW_HEIGHT) + 1];
}

/** @param {ListedImage} image */
function makeRow(image) {
  const thumbnail = html("span", { class: "thumbnail" }, obstacle(image) ? icon("warning") : crop(image.id, 56));
  return html(
    "li",
    {},
    html(
      "button",
      { type: "button", class: "quiet", click: () => openFromList(image.id) },
      thumbnail,
      html("span", { class: "about" }),
    ),
  );
}

/** @param {ListedImage} image */
function describe(image) {
  const cause = obstacle(image);
  const marks = [
    image.boxes ? plural(image.boxes, "box") : image.state === "done" && "empty",
    image.flagged && "unsure",
    image.changed && "file changed",
  ];
  const folders = image.path.split("/");
  const name = folders.pop();
  const facts = cause ?? [STATE_NAMES[image.state], ...marks, folders.join("/")].filter(Boolean).join(" · ");
  return [
    html("span", { class: "name" }, name),
    html("span", { class: "facts", "data-state": cause ? "unusable" : image.state }, facts),
  ];
}

function render() {
  const [first, end] = rowsInSight();
  const before = rows;
  rows = new Map();
  held.images.forEach((image, index) => {
    const position = held.offset + index;
    if (position < first - 2 || position > end + 2) return;
    const row = before.get(image.id) ?? makeRow(image);
    const opener = /** @type {HTMLElement} */ (row.firstElementChild);
    row.style.top = `${position * ROW_HEIGHT}px`;
    opener.ariaCurrent = String(image.id === state.doc?.id);
    opener.title = [image.path, obstacle(image)].filter(Boolean).join("\n");
    refill(opener.children[1], image, () => describe(image));
    rows.set(image.id, row);
  });
  for (const [id, row] of before) if (!rows.has(id)) row.remove();
  [...rows.values()].forEach(
    (row, index) => list.children[index] === row || list.insertBefore(row, list.children[index] ?? null),
  );
  if (outdated || first < held.offset || Math.min(end, held.total) > held.offset + held.images.length)
    fetchRows().catch(ignoreRefusal);
}

const renderSoon = nextFrame(render);

async function fetchRows() {
  if (fetching) return;
  const [first, end] = rowsInSight();
  const offset = Math.max(0, first - SPARE_ROWS);
  fetching = true;
  outdated = false;
  try {
    held = { offset, ...(await api.images({ ...listQuery(), offset, limit: end + SPARE_ROWS - offset })) };
  } finally {
    fetching = false;
  }
  list.style.height = `${held.total * ROW_HEIGHT}px`;
  const filtered = Object.values(listQuery()).some(Boolean);
  element("matching", HTMLElement).hidden = !filtered;
  write(element("matching-count", HTMLElement), held.total ? plural(held.total, "image") : "No image matches");
  renderSoon();
}

function refresh() {
  outdated = true;
  renderSoon();
}

/** @param {number} within How many rows away the current image may be. */
async function reveal(within) {
  if (!state.doc) return;
  const { position } = await placeOf(state.doc.id);
  const top = position * ROW_HEIGHT;
  if (Math.abs(top - scroller.scrollTop) > within * ROW_HEIGHT) return;
  if (top < scroller.scrollTop || top + ROW_HEIGHT > scroller.scrollTop + scroller.clientHeight) {
    scroller.scrollTop = top - (scroller.clientHeight - ROW_HEIGHT) / 2;
  }
}

/** @param {Filter} filter */
function setFilter(filter) {
  state.filter = filter;
  state.followsList = false;
  [subset.value, ofClass.value, search.value] = [filter.subset, String(filter.classId ?? ""), filter.search];
  scroller.scrollTop = 0;
  changed("filter");
}

const readFilter = () =>
  setFilter({ subset: subset.value, classId: Number(ofClass.value) || null, search: search.value });

async function openFirst() {
  const id = await firstListed();
  if (id) await openFromList(id);
  element("stage", HTMLElement).focus();
}

/** Filter the list and go through it from the top. @param {string} name @param {number | null} [classId] */
export function reviewImages(name, classId = null) {
  showSidebar();
  setFilter({ subset: name, classId, search: "" });
  return openFirst();
}

export function focusSearch() {
  showSidebar();
  search.select();
  search.focus();
}

function updateClassFilter() {
  const classId = liveId(state.filter.classId);
  refill(ofClass, liveClasses(), () => [
    html("option", { value: "" }, "Any class"),
    ...liveClasses().map(({ id, name }) => html("option", { value: id }, name)),
  ]);
  if (classId !== state.filter.classId) setFilter({ ...state.filter, classId });
  ofClass.value = String(classId ?? "");
}

export function startImageList() {
  const stage = element("stage", HTMLElement);
  let counts = "";
  let wasDown = false;
  scroller.addEventListener("scroll", renderSoon);
  new ResizeObserver(renderSoon).observe(scroller);
  const readTyped = () => search.value !== state.filter.search && readFilter(); // Enter may have read it already
  search.addEventListener("input", soon(120, readTyped));
  search.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") stage.focus();
    if (key !== "Enter") return;
    readFilter();
    attempt(openFirst);
  });
  for (const select of [subset, ofClass]) {
    let byPointer = false;
    select.addEventListener("pointerdown", () => (byPointer = true));
    select.addEventListener("blur", () => (byPointer = false));
    select.addEventListener("change", () => {
      readFilter();
      if (byPointer) stage.focus();
    });
  }
  element("clear-filter", HTMLElement).addEventListener("click", () =>
    setFilter({ subset: "", classId: null, search: "" }),
  );
  element("path", HTMLElement).addEventListener("click", () => {
    showSidebar();
    attempt(() => reveal(Infinity));
  });

  const refreshSoon = soon(150, refresh);
  on(["filter"], refresh);
  on(["saved"], refreshSoon);
  on(["classes"], updateClassFilter);
  on(["image"], renderSoon);
  on(
    ["image"],
    soon(150, () => reveal(FOLLOW_WITHIN_ROWS).catch(ignoreRefusal)),
  );
  on(["status"], () => {
    const now = JSON.stringify([state.status?.counts, state.outage]);
    if (now !== counts) refreshSoon();
    counts = now;
    // Their thumbnails may have failed.
    if (wasDown && !state.outage) {
      list.replaceChildren();
      rows.clear();
    }
    wasDown = Boolean(state.outage);
  });
}
