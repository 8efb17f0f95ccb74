/** Taking the labels away as a download. */

import { address, api, download } from "../api.js";
import { html } from "../dom.js";
import { flush, unsaved } from "../model/saving.js";
import { ignoreRefusal, notify, state } from "../model/state.js";
import { plural } from "../words.js";
import { form, openDialog } from "./dialog.js";

const FORMATS = [
  ["coco", "COCO", "One JSON file"],
  ["yolo", "YOLO", "With the images, ready to train"],
  ["voc", "Pascal VOC", "An XML file for each image"],
  ["labelme", "LabelMe", "A JSON file for each image"],
  ["cvat", "CVAT", "One XML file"],
  ["csv", "CSV", "A row for each box"],
  ["counts", "Counts", "A row for each image"],
];
const KEEP_DOWNLOAD_MS = 60_000;

/** @param {Headers} headers */
function fileName(headers) {
  const [, encoded, plain] =
    /filename\*=utf-8''([^;]+)|filename="([^"]+)"/i.exec(headers.get("Content-Disposition") ?? "") ?? [];
  return encoded ? decodeURIComponent(encoded) : (plain ?? "labels");
}

/** @param {boolean} withModel Whether the model's boxes start out included. */
export async function showExport(withModel) {
  const { done = 0, in_progress: unfinished = 0 } = state.status?.counts.images ?? {};
  const choices = FORMATS.map(([value, name, about], index) => {
    const radio = html("input", { type: "radio", name: "format", value, checked: index === 0, autofocus: index === 0 });
    return html(
      "label",
      { class: "option" },
      radio,
      html("span", { class: "grow" }, name),
      html("span", { class: "facts" }, about),
    );
  });
  const alsoUnfinished = html("input", { type: "checkbox" });
  const alsoModel = html("input", { type: "checkbox", checked: withModel });
  const modelOption = html("label", { class: "option", hidden: true }, alsoModel);
  const start = html("button", { class: "primary" }, "Download");

  async function submit() {
    await flush();
    if (unsaved.size) return notify("Some changes are not saved yet, and the export would lack them.");
    const format = String(new FormData(fields).get("format"));
    Object.assign(start, { disabled: true, textContent: "Preparing…" });
    try {
      const { content, headers } = await download(
        address("/export", { format, unfinished: alsoUnfinished.checked, model_boxes: alsoModel.checked }),
      );
      const href = URL.createObjectURL(content);
      html("a", { href, download: fileName(headers) }).click();
      setTimeout(() => URL.revokeObjectURL(href), KEEP_DOWNLOAD_MS);
      close();
    } finally {
      Object.assign(start, { disabled: false, textContent: "Download" });
    }
  }

  const fields = form(
    "stack",
    submit,
    html("div", { role: "radiogroup", "aria-label": "Format" }, ...choices),
    unfinished > 0 &&
      html("label", { class: "option" }, alsoUnfinished, `Include ${plural(unfinished, "unfinished image")}`),
    modelOption,
    html("div", { class: "row" }, html("span", { class: "grow facts" }, `${plural(done, "image")} done`), start),
  );
  const { close } = openDialog("Export labels", "picker", fields);
  const total = (await api.modelBoxes({ limit: 0 }).catch(ignoreRefusal))?.total ?? 0;
  modelOption.append(`Include the model's unchecked boxes on ${plural(total, "image")}`);
  modelOption.hidden = !total;
}
