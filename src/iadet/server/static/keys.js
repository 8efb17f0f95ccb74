/** Names of key presses, the same on every keyboard layout and system. "Mod" is Command on a Mac and else Control. */

import { html } from "./dom.js";

const MAC = /Mac|iPhone|iPad/.test(navigator.platform);

/** @type {Record<string, string>} */
const CAPS = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
  ...(MAC ? { Mod: "⌘", Alt: "⌥", Shift: "⇧", Delete: "⌫", Backspace: "⌫" } : { Mod: "Ctrl", Delete: "Del" }),
};

/** @param {KeyboardEvent | MouseEvent} event */
export const holdsMod = (event) => (MAC ? event.metaKey : event.ctrlKey);

/**
 * A letter goes by what is printed on the key, or in another script by its place.
 * The digit row goes by place, since AZERTY needs Shift for digits. A sign may need Shift or AltGr to be typed.
 * @param {KeyboardEvent} event
 */
export function keyName(event) {
  const { key, code } = event;
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  const digit = code.startsWith("Digit") && (!event.shiftKey || /\d/.test(key));
  const foreign = /^[^\0-\x7f]$/u.test(key);
  const name = key === " " ? "Space" : place && (digit || foreign) ? place : key.length === 1 ? key.toUpperCase() : key;
  const sign = /^[^A-Z]$/.test(name);
  // Firefox on a Mac takes Option for AltGr, also with an arrow.
  const typed = key.length === 1 && event.getModifierState("AltGraph");
  const other = MAC ? event.ctrlKey : event.metaKey;
  const held = [
    other && "Other",
    holdsMod(event) && !typed && "Mod",
    event.altKey && !typed && "Alt",
    event.shiftKey && !sign && "Shift",
  ];
  return [...held, name].filter(Boolean).join(" ");
}

/** @param {string} name */
export const keyText = (name) =>
  name
    .split(" ")
    .map((part) => CAPS[part] ?? part)
    .join(MAC ? " " : "+");

/** @param {string} name */
export const keyCap = (name) => html("kbd", {}, keyText(name));
