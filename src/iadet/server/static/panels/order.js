/** Choosing the order of the images. */

import { html } from "../dom.js";
import { refreshOrder, setOrder } from "../model/ordering.js";
import { state } from "../model/state.js";
import { capitalised, orderWords, plural } from "../words.js";
import { commandButton } from "./buttons.js";
import { form, openDialog } from "./dialog.js";

/** @param {import("../types.js").Order} order */
function standing({ name, like_image, ready, scored, problem }) {
  if (problem) return `${capitalised(problem)}.`;
  if (!ready) return "The model is ranking the images. Until it has some, they come at random.";
  if (like_image) return "Images like your example come first, until you choose an order.";
  return ["likely", "informative"].includes(name) ? `The model has ranked ${plural(scored, "image")}.` : "";
}

export async function showOrder() {
  await refreshOrder();
  const { order } = state;
  if (!order) return;
  const choices = order.choices.map((value) => {
    const { title, about } = orderWords(value);
    const checked = value === order.name;
    return html(
      "label",
      { class: "option tall" },
      html("input", { type: "radio", name: "order", value, checked, autofocus: checked }),
      html("span", { class: "about" }, html("span", {}, title), html("span", { class: "facts" }, about)),
    );
  });

  async function submit() {
    await setOrder(String(new FormData(fields).get("order")));
    close();
  }

  const fields = form(
    "stack",
    submit,
    html("div", { role: "radiogroup", "aria-label": "Order" }, ...choices),
    html(
      "div",
      { class: "row" },
      html("span", { class: "grow facts" }, standing(order), state.name && " The whole team shares the order."),
      html("button", { class: "primary" }, "Use this order"),
    ),
  );
  const { close, shortcuts } = openDialog("Which images come next?", "picker", fields);
  shortcuts(state.picture && commandButton("moreLike", "More like this"), commandButton("empties", "Likely empty…"));
}
