/** The order in which the server gives out images. It is shared, so it may also change from elsewhere. */

/** @import {Order} from "../types.js" */

import { api } from "../api.js";
import { NEEDS_MODEL } from "../words.js";
import { renewLine } from "./navigation.js";
import { recall, remember } from "./remembered.js";
import { changed, editable, hasModel, notify, selectedItems, state } from "./state.js";

let switches = 0;
/** The order to go back to from "more like this". */
let usual = "likely";

/** @param {Order} order */
const gist = ({ name, like_image, like_box, ready }) => JSON.stringify([name, like_image, like_box, ready]);

/** @param {Order} order @param {boolean} chosenAgain Whether the images that were to follow have been dropped. */
async function adopt(order, chosenAgain) {
  state.order = order;
  if (!order.like_image) usual = order.name;
  changed("order");
  if (chosenAgain) await renewLine();
}

export async function refreshOrder() {
  const before = switches;
  const order = await api.order();
  if (before === switches) await adopt(order, state.order !== null && gist(state.order) !== gist(order));
}

/** @param {Promise<Order>} answer */
async function switchTo(answer) {
  const order = await answer;
  switches++;
  await adopt(order, true);
}

/** @param {string} name */
export const setOrder = (name) => switchTo(api.setOrder(name));

/** Have images like this one, or like the selected box, come next. */
export async function moreLikeThis() {
  const doc = editable();
  const selected = selectedItems();
  if (!doc) return;
  if (!hasModel()) return notify(NEEDS_MODEL);
  if (selected.length > 1) return notify("Select one box as the example, or none for the whole image.");
  await switchTo(api.moreLike(doc.id, selected.at(0)?.box));
  notify(`Images like this ${selected.length ? "box" : "one"} come next.`, {
    title: "Stop",
    run: () => setOrder(usual),
  });
}

export const shouldOfferLikely = () =>
  Boolean(state.order?.mostly_empty && ["random", "file"].includes(state.order.name)) &&
  hasModel() &&
  !recall("offered-likely");

/** The offer is made once, whatever the answer. @param {boolean} taken */
export async function answerOffer(taken) {
  if (taken) await setOrder("likely");
  remember("offered-likely", true);
  changed("order");
}
