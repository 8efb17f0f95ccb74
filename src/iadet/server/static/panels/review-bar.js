/** The bar over the picture during a review: how far it is, and what to look at. */

/** @import {Review, Suspect} from "../types.js" */

import { element, html, nextFrame, refill } from "../dom.js";
import { nameOf } from "../model/classes.js";
import { followDismissals, openSuspect, placeInReview } from "../model/reviews.js";
import { on, state } from "../model/state.js";
import { number, percent } from "../words.js";
import { commandButton } from "./buttons.js";

/** What is wrong, and the name of its fix. @param {Suspect} suspect */
function charge({ reason, doubted, better }) {
  const [name, other] = [doubted, better ?? doubted].map((item) => `“${nameOf(item.classId)}”`);
  return {
    missing: [`A box may be missing: the model sees ${name} here.`, "Add it"],
    stray: [`This box may be stray: the model sees no ${name} in it.`, "Remove it"],
    loose: ["This box may fit badly: the model would draw the dashed one.", better && "Use that"],
    wrong_class: [`This ${name} may be of the wrong class: the model sees ${other}.`, better && "Change it"],
  }[reason];
}

/** @param {Review} review */
function describe({ kind, total }) {
  const title = kind === "rest" ? "The model's boxes" : "Possible mistakes";
  const place = placeInReview();
  if (place < 0) return [title, "This image is not part of the review."];
  const heading = `${title}: ${number(place + 1)} of ${number(total)}`;
  if (kind === "rest") {
    const least = state.doc?.sheet.proposals.reduce((lowest, { score = 1 }) => Math.min(lowest, score), Infinity) ?? 0;
    return [heading, least <= 1 ? `It is ${percent(least)} sure of its weakest box here.` : "No box here is undecided."];
  }
  const suspect = openSuspect();
  return [heading, ...(suspect ? charge(suspect) : ["That box has been changed."])];
}

function update() {
  const bar = element("review", HTMLElement);
  const [heading, text, fix] = state.review && state.doc ? describe(state.review) : [];
  bar.hidden = !heading;
  refill(bar, [heading, text, fix], () => [
    html("strong", {}, heading),
    html("span", { class: "name", title: text }, text),
    fix && commandButton("fixSuspect", fix),
    html("span", { class: "grow" }),
    commandButton("leaveReview", "Leave the review"),
  ]);
}

export function startReviewBar() {
  on(["sheet", "classes"], nextFrame(update));
  on(["sheet"], followDismissals);
}
