/** Making and finding elements. Text only ever goes in as text, so no name can become markup. */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

import { ICONS } from "./icons.js";
import { attempt } from "./model/state.js";

/** @template {Element} T @param {string} id @param {new () => T} kind @returns {T} */
export function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return found;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/** A function among the attributes handles the event of that name. @template {Element} T @param {T} made @param {Attributes} attributes @param {Child[]} children */
function dress(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, (event) => attempt(() => value(event)));
    else if (name.startsWith("aria-")) made.setAttribute(name, String(value));
    else if (value !== undefined && value !== false) made.setAttribute(name, value === true ? "" : String(value));
  }
  fill(made, ...children);
  return made;
}

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Attributes} [attributes] @param {Child[]} children */
export function html(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/** @template {keyof SVGElementTagNameMap} K @param {K} tag @param {Attributes} [attributes] @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

/** @param {string} title @param {(event: MouseEvent) => unknown} click */
export const button = (title, click, look = "") => html("button", { type: "button", class: look, click }, title);

/** @param {string} name @param {string} title @param {(event: MouseEvent) => unknown} click */
export function iconButton(name, title, click) {
  return html("button", { type: "button", class: "quiet square", title, "aria-label": title, click }, icon(name));
}

/** @param {string} colour */
export function swatch(colour) {
  const made = html("span", { class: "swatch" });
  made.style.background = colour;
  return made;
}

/** Writing the same text again would still cost a layout. @param {Element} target @param {string} text */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const filledFrom = new WeakMap();

/** Rebuild only when `facts` differ, so that focus and a half-made click survive. @param {Element} parent @param {unknown} facts @param {() => Child[]} build */
export function refill(parent, facts, build) {
  const text = JSON.stringify(facts);
  if (filledFrom.get(parent) !== text) fill(parent, ...build());
  filledFrom.set(parent, text);
}

/** A function that has `work` done once before the next paint, however often it is called. @param {() => void} work */
export function nextFrame(work) {
  let frame = 0;
  return () => {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      work();
    });
  };
}

/** A function that has `work` done `delay` ms after the first of a burst of calls. @param {number} delay @param {() => void} work */
export function soon(delay, work) {
  let timer = 0;
  return () => {
    timer ||= setTimeout(() => {
      timer = 0;
      work();
    }, delay);
  };
}
