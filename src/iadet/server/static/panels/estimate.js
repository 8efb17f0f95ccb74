/** The evidence on when to stop. */

/** @import {Estimate, Interval} from "../types.js" */

import { html } from "../dom.js";
import { state } from "../model/state.js";
import { duration, number, percent, plural } from "../words.js";

/** @param {string} title @param {Interval | null} interval @param {(value: number) => string} format */
function figure(title, interval, format) {
  if (!interval) return null;
  const { value, low, high } = interval;
  const range = html("span", { class: "facts" }, `${format(low)} to ${format(high)}`);
  return html("div", {}, html("dt", {}, title), html("dd", {}, html("strong", {}, format(value)), " ", range));
}

/** @param {Estimate} estimate */
export function estimateCard(estimate) {
  const { samples, images_left, notes } = estimate;
  const figures = [
    figure("Proposals right (precision)", estimate.precision, percent),
    figure("Objects proposed (recall)", estimate.recall, percent),
    figure("Objects still unfound", estimate.objects_left, number),
    figure("Of those, the model would miss", estimate.objects_missed, number),
    figure("Time to finish", estimate.seconds_left, duration),
  ].filter(Boolean);
  const basis = `For the ${plural(images_left, "image")} left, judged by ${number(samples)} that came at random. Each range holds the truth about nine times in ten.`;
  const byName = state.order?.name === "file" && images_left > 0 && "The order by name gives no random images.";
  return html(
    "section",
    { class: "estimate" },
    html("h3", {}, "When to stop"),
    figures.length > 0 && html("dl", {}, ...figures),
    html("p", {}, [figures.length ? basis : "No estimate.", ...notes, byName].filter(Boolean).join(" ")),
  );
}
