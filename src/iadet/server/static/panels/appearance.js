/** The theme, the side panel, and the picture's brightness and contrast. None of it touches a label. */

import { element } from "../dom.js";

const root = document.documentElement;
const adjustments = element("adjustments", HTMLFormElement);
const [brightness, contrast] = ["brightness", "contrast"].map((id) => element(id, HTMLInputElement));

/** @param {"theme" | "sidebar"} name @param {string} value */
function prefer(name, value) {
  root.dataset[name] = value;
  localStorage.setItem(`iadet-${name}`, value);
}

export function toggleTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  prefer("theme", dark ? "light" : "dark");
}

export const showSidebar = () => prefer("sidebar", "open");
export const toggleSidebar = () => prefer("sidebar", root.dataset.sidebar === "closed" ? "open" : "closed");

export function toggleAdjustments() {
  adjustments.hidden = !adjustments.hidden;
  (adjustments.hidden ? element("stage", HTMLElement) : brightness).focus();
}

function adjust() {
  const [light, range] = [brightness, contrast].map((slider) => 2 ** slider.valueAsNumber);
  element("picture", HTMLCanvasElement).style.filter =
    light === 1 && range === 1 ? "" : `brightness(${light}) contrast(${range})`;
}

export function startAppearance() {
  for (const name of ["theme", "sidebar"]) root.dataset[name] = localStorage.getItem(`iadet-${name}`) ?? "";
  adjustments.addEventListener("input", adjust);
  adjustments.addEventListener("reset", () => setTimeout(adjust));
  adjustments.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.stopPropagation();
    toggleAdjustments();
  });
}
