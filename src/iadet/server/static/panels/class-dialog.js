/** One class: its name and colour, merging, deleting, and the images finished before it existed. */

import { api } from "../api.js";
import { button, fill, html, swatch } from "../dom.js";
import { editMany } from "../model/bulk.js";
import { colourOf, nameOf, PALETTE, setClasses } from "../model/classes.js";
import { flush } from "../model/saving.js";
import { state } from "../model/state.js";
import { plural } from "../words.js";
import { pickClass } from "./class-picker.js";
import { form, openDialog } from "./dialog.js";
import { reviewImages } from "./image-list.js";

/** @param {number} id */
const countUnchecked = async (id) => (await api.images({ subset: "unchecked", label: nameOf(id), limit: 0 })).total;

/** Images finished when only one of the two existed are complete only if both names meant the same. @param {number} id @param {number} into */
async function mergeClasses(id, into) {
  const [from, to] = [nameOf(id), nameOf(into)];
  /** @param {boolean} synonyms */
  const merge = (synonyms) =>
    editMany(
      () => api.mergeClass(id, into, synonyms),
      (boxes) => `Merged “${from}” and its ${boxes} into “${to}”.`,
    );
  const between = Math.abs((await countUnchecked(id)) - (await countUnchecked(into)));
  if (!between) return merge(false);
  /** @param {boolean} synonyms */
  const answer = (synonyms) => () => {
    close();
    return merge(synonyms);
  };
  const { close } = openDialog(
    `Did “${from}” and “${to}” mean the same?`,
    "picker",
    html(
      "p",
      {},
      `You finished ${plural(between, "image")} when only one of them existed. If they were different things, those may lack boxes.`,
    ),
    button("The same: those images are complete", answer(true)),
    button("Different: list those images for another look", answer(false)),
  );
}

/** @param {number} id */
export async function showClass(id) {
  const was = { name: nameOf(id), colour: colourOf(id) };
  const name = html("input", { value: was.name, required: true, autofocus: true, autocomplete: "off" });
  const colour = html("input", { type: "color", value: was.colour, "aria-label": "Colour" });
  const presets = PALETTE.map((value, index) => {
    return html(
      "button",
      {
        type: "button",
        class: "quiet square",
        "aria-label": `Preset colour ${index + 1}`,
        click: () => (colour.value = value),
      },
      swatch(value),
    );
  });
  const unchecked = html("div", { class: "aside" });

  async function save() {
    await flush();
    /** @param {string} now @param {string} before */
    const ifNew = (now, before) => (now === before ? undefined : now);
    setClasses(
      await api.changeClass(id, { name: ifNew(name.value, was.name), colour: ifNew(colour.value, was.colour) }),
    );
    close();
  }

  async function merge() {
    const into = await pickClass(`Merge “${was.name}” into…`, id);
    if (!into) return;
    close();
    await mergeClasses(id, into);
  }

  async function remove() {
    close();
    await editMany(
      () => api.deleteClass(id),
      (boxes) => `Deleted “${was.name}” and its ${boxes}.`,
    );
  }

  function askToRemove() {
    const boxes = state.status?.counts.boxes[id];
    const sure = button("Delete", remove, "danger");
    fill(
      actions,
      html("span", { class: "grow" }, `Delete this class${boxes ? ` and its ${plural(boxes, "box")}` : ""}?`),
      button("Keep", close),
      sure,
    );
    sure.focus();
  }

  const actions = html(
    "div",
    { class: "row" },
    button("Merge into…", merge),
    button("Delete…", askToRemove),
    html("span", { class: "grow" }),
    html("button", { class: "primary" }, "Save"),
  );
  const fields = [
    html("label", { class: "field" }, "Name", name),
    html("div", { class: "row colours" }, colour, ...presets),
  ];
  const { close } = openDialog("Edit class", "picker", form("stack", save, ...fields, actions), unchecked);
  name.select();

  const total = await countUnchecked(id);
  const lookAgain = () => {
    close();
    return reviewImages("unchecked", id);
  };
  if (total)
    fill(
      unchecked,
      html("span", { class: "grow" }, `You finished ${plural(total, "image")} before this class existed.`),
      button("Look again", lookAgain),
    );
}
