/** Asking for a class by name. */

import { fill, html, swatch } from "../dom.js";
import { addClass, colourOf, liveClasses } from "../model/classes.js";
import { form, openDialog } from "./dialog.js";

const MOST_MATCHES = 8;

/** @param {string} text */
const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

/** The classes that hold `typed`: an exact name first, then those that start with it. @param {string} typed */
function matching(typed) {
  const wanted = folded(typed);
  /** @param {string} name */
  const rank = (name) => (name === typed ? 0 : folded(name) === wanted ? 1 : folded(name).startsWith(wanted) ? 2 : 3);
  return liveClasses()
    .filter(({ name }) => folded(name).includes(wanted))
    .sort((a, b) => rank(a.name) - rank(b.name));
}

/** The class that the user picks or adds, or null. @param {string} title @param {number} [except] */
export async function pickClass(title, except) {
  /** @type {number | null} */
  let picked = null;
  /** Null stands for a new class of the typed name. @type {(import("../types.js").ClassEntry | null)[]} */
  let options = [];
  let active = 0;

  /** @param {number} index */
  async function pick(index) {
    if (!options.length) return;
    picked = options[index]?.id ?? (await addClass(input.value));
    close();
  }

  function update(to = 0) {
    const typed = input.value.trim();
    const matches = matching(typed);
    options = [
      ...matches.filter(({ id }) => id !== except).slice(0, MOST_MATCHES),
      ...(typed && matches[0]?.name !== typed ? [null] : []),
    ];
    active = (to + options.length) % options.length || 0;
    const rows = options.map((entry, index) => {
      const parts = entry
        ? [swatch(colourOf(entry.id)), html("span", { class: "name" }, entry.name)]
        : [html("span", { class: "name" }, `Add the class “${typed}”`)];
      return html(
        "li",
        { id: `match-${index}`, role: "option", "aria-selected": index === active, click: () => pick(index) },
        ...parts,
      );
    });
    fill(list, ...rows);
    input.setAttribute("aria-activedescendant", rows.length ? `match-${active}` : "");
  }

  /** @param {KeyboardEvent} event */
  function keydown(event) {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    update(active + (event.key === "ArrowDown" ? 1 : -1));
  }

  const list = html("ul", { id: "matches", role: "listbox", "aria-label": "Classes" });
  const input = html("input", {
    role: "combobox",
    "aria-label": "Class name",
    "aria-expanded": true,
    "aria-controls": "matches",
    placeholder: "Type a name to find or add it",
    autofocus: true,
    autocomplete: "off",
    input: () => update(),
    keydown,
  });
  const { close, closed } = openDialog(
    title,
    "picker",
    form("stack", () => pick(active), input, list),
  );
  update();
  await closed;
  return /** @type {number | null} */ (picked);
}

export function askForFirstClass() {
  const input = html("input", {
    "aria-label": "Class name",
    placeholder: "sheep, dog",
    required: true,
    autofocus: true,
    autocomplete: "off",
  });
  async function start() {
    for (const name of input.value.split(",")) if (name.trim()) await addClass(name);
    if (liveClasses().length) close();
  }
  const { close } = openDialog(
    "What are you labelling?",
    "picker insistent",
    html("p", {}, "Name the kind of object that you will draw boxes around. You can add more at any time."),
    form("row", start, input, html("button", { class: "primary" }, "Start")),
  );
}
