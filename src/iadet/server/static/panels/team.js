/** On a team's server: the annotator's name, and who did what. */

/** @import {Member} from "../types.js" */

import { api, ApiError, signAs } from "../api.js";
import { html } from "../dom.js";
import { dropLine, serveNext } from "../model/navigation.js";
import { recall, remember } from "../model/remembered.js";
import { flush } from "../model/saving.js";
import { changed, state } from "../model/state.js";
import { moment, number } from "../words.js";
import { form, openDialog } from "./dialog.js";

/** @param {string} name */
function become(name) {
  signAs(name);
  remember("name", name);
  state.name = name;
  changed("status");
}

/** The server checks a name, and tidies it. @param {string} action @param {(name: string) => unknown} take */
function nameForm(action, take) {
  const input = html("input", {
    "aria-label": "Your name",
    value: state.name ?? "",
    required: true,
    autofocus: !state.name,
    autocomplete: "name",
  });
  async function submit() {
    const { you } = await api.team(input.value);
    if (!you) throw new ApiError(422, "a name needs more than spaces");
    await take(you);
  }
  return form("row", submit, input, html("button", { class: state.name ? "" : "primary" }, action));
}

async function askForName() {
  const { close, closed } = openDialog(
    "What is your name?",
    "picker insistent required",
    html("p", {}, "A team shares this project. Your name gets you images of your own, and goes on what you save."),
    nameForm("Start", (name) => {
      become(name);
      close();
    }),
  );
  await closed;
}

/** Ends once the page has a name, if the server wants one. Without it, teammates would get the same images. */
export async function joinTeam() {
  if (state.name || !(await api.team()).ask_name) return;
  if (recall("name")) become(recall("name"));
  while (!state.name) await askForName();
  dropLine();
}

/** @param {Member} member */
function row({ name, images, boxes, last_saved_at }) {
  const who = name === null ? "No name given" : name === state.name ? `${name} (you)` : name;
  const cells = [number(images), number(boxes), moment(last_saved_at)].map((text) => html("td", {}, text));
  return html("tr", {}, html("th", { scope: "row" }, who), ...cells);
}

export async function showTeam() {
  await flush();
  const { members } = await api.team();
  const titles = ["Name", "Images done", "Boxes", "Last save"].map((title) => html("th", { scope: "col" }, title));
  const table = html("table", {}, html("thead", {}, html("tr", {}, ...titles)), html("tbody", {}, ...members.map(row)));

  /** @param {string} name */
  async function rename(name) {
    close();
    if (name === state.name) return;
    become(name);
    dropLine();
    await serveNext();
  }

  const { close } = openDialog(
    "Team",
    "picker team",
    members.length ? table : html("p", {}, "Nobody has saved anything yet."),
    nameForm("Change my name", rename),
  );
}
