/** How far the work is, and how much the model has helped. */

/** @import {Totals} from "../types.js" */

import { api } from "../api.js";
import { html, svg, swatch } from "../dom.js";
import { colourOf } from "../model/classes.js";
import { flush } from "../model/saving.js";
import { number, percent, plural } from "../words.js";
import { commandButton } from "./buttons.js";
import { openDialog } from "./dialog.js";
import { estimateCard } from "./estimate.js";

const PLOT = { left: 46, right: 432, top: 8, bottom: 108 };
const MOST_BARS = 200;
/** The share accepted is taken over this many points, or one image would make it jump between all and none. */
const SMOOTHING = 5;

/**
 * A line from the first to the last x, on a scale from 0 (or below) to `top`.
 * @param {string} label @param {number[][]} points @param {[string, string]} ends @param {number} top @param {(value: number) => string} format
 */
function chart(label, points, ends, top, format) {
  if (points.length < 2) return html("p", { class: "blank" }, "The plot appears after a few more images.");
  const [first, last] = [points[0][0], points[points.length - 1][0]];
  const bottom = Math.min(0, ...points.map(([, y]) => y));
  /** @param {number} value */
  const height = (value) => PLOT.bottom - ((value - bottom) / (top - bottom)) * (PLOT.bottom - PLOT.top);
  const line = points
    .map(([x, y]) => `${PLOT.left + ((x - first) / (last - first || 1)) * (PLOT.right - PLOT.left)},${height(y)}`)
    .join(" ");
  const rules = [bottom, top].flatMap((value) => [
    svg("line", { x1: PLOT.left, x2: PLOT.right, y1: height(value), y2: height(value) }),
    svg("text", { x: PLOT.left - 6, y: height(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  return svg(
    "svg",
    { class: "chart", viewBox: "0 0 440 128", role: "img", "aria-label": label },
    ...rules,
    svg("polygon", { points: `${PLOT.left},${height(0)} ${line} ${PLOT.right},${height(0)}` }),
    svg("polyline", { points: line }),
    svg("text", { x: PLOT.left, y: 124 }, ends[0]),
    svg("text", { x: PLOT.right, y: 124, "text-anchor": "end" }, ends[1]),
  );
}

/** @param {string} title @param {string} figure @param {string} remark @param {Element} plot */
const card = (title, figure, remark, plot) =>
  html("section", {}, html("h3", {}, title), html("p", {}, html("strong", {}, figure), ` ${remark}`), plot);

/** @param {Totals[]} points */
function acceptedShares(points) {
  return points.flatMap(({ images, accepted, shown }, index) => {
    const earlier = points[index - SMOOTHING] ?? { accepted: 0, shown: 0 };
    return shown > earlier.shown ? [[images, (accepted - earlier.accepted) / (shown - earlier.shown)]] : [];
  });
}

/** @param {import("../types.js").Status} status */
function boxesCard({ classes, counts }) {
  const rows = classes
    .filter(({ retired }) => !retired)
    .map((entry) => ({ ...entry, count: counts.boxes[entry.id] ?? 0 }))
    .sort((a, b) => b.count - a.count);
  const bars = rows.slice(0, MOST_BARS).map(({ id, name, count }) => {
    const bar = swatch(colourOf(id));
    bar.style.width = percent(count / (rows[0].count || 1));
    return html(
      "li",
      {},
      html("span", { class: "name" }, name),
      html("span", {}, bar),
      html("span", { class: "count" }, number(count)),
    );
  });
  const total = rows.reduce((sum, { count }) => sum + count, 0);
  return card(
    "Boxes per class",
    number(total),
    `in ${plural(rows.length, "class")}`,
    html("ul", { class: "bars", tabindex: 0, "aria-label": "Boxes per class" }, ...bars),
  );
}

export async function showProgress() {
  await flush();
  const [points, status, estimate] = await Promise.all([api.progress(), api.status(), api.estimate()]);
  const { done, total } = status.counts.images;
  const last = points.at(-1) ?? { at: 0, images: 0, shown: 0, accepted: 0, assisted: 0, unassisted: 0 };
  const began = points.at(0)?.at ?? 0;
  /** @param {number} at */
  const time = (at) =>
    new Date(at * 1000).toLocaleString([], {
      dateStyle: last.at - began > 43_200 ? "medium" : undefined,
      timeStyle: "short",
    });
  /** @param {number[][]} series @returns {[string, string]} */
  const images = (series) => [`image ${series.at(0)?.[0]}`, `image ${series.at(-1)?.[0]}`];
  const shares = acceptedShares(points);
  const savings = points.map((point) => [point.images, point.unassisted - point.assisted]);
  const saved = last.unassisted - last.assisted;
  const cards = [
    estimateCard(estimate),
    card(
      "Images done",
      number(done),
      `of ${number(total)}`,
      chart(
        "Images finished over time",
        points.map((point) => [point.at, point.images]),
        [time(began), time(last.at)],
        last.images,
        number,
      ),
    ),
    boxesCard(status),
    card(
      "Proposals accepted",
      last.shown ? percent(last.accepted / last.shown) : "None",
      last.shown ? `of ${number(last.shown)} shown` : "shown yet",
      chart("Share of recent proposals accepted", shares, images(shares), 1, percent),
    ),
    card(
      "Clicks and keys saved",
      number(saved),
      `of ${number(last.unassisted)} by hand${saved > 0 ? ` (${percent(saved / last.unassisted)})` : ""}`,
      chart("Interactions saved so far", savings, images(savings), Math.max(1, ...savings.map(([, y]) => y)), number),
    ),
  ];
  const method =
    "Clicks are counted as in the IAdet paper: one for an image, two to draw a box, one to remove a wrong proposal.";
  openDialog("Progress", "progress", html("div", { class: "cards" }, ...cards)).shortcuts(
    html("span", { class: "grow facts" }, method),
    commandButton("labelRest", "Label the rest"),
    commandButton("mistakes", "Find mistakes"),
  );
}
