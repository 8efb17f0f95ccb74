/** The changes to many images that were made in this browser, each with its undo. */

import { button, fill, html } from "../dom.js";
import { keptBulks, undoBulk } from "../model/bulk.js";
import { moment } from "../words.js";
import { openDialog } from "./dialog.js";

export function showBulks() {
  const list = html("ul", { class: "stack" });

  function update() {
    const rows = keptBulks().map((bulk) =>
      html(
        "li",
        { class: "row" },
        html("span", { class: "about" }, bulk.text, html("span", { class: "facts" }, moment(bulk.at))),
        button("Undo", () => undoBulk(bulk).finally(update)),
      ),
    );
    fill(list, ...rows, !rows.length && html("li", {}, "There is none to undo."));
    dialog.focus();
  }

  const { dialog } = openDialog(
    "Changes to many images",
    "picker",
    html("p", {}, "These were made in this browser. An undo leaves alone any image that has changed since."),
    list,
  );
  update();
}
