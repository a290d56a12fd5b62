import { h } from "../lib/dom.js";
import { icon } from "./icons.js";

/** @type {HTMLElement | undefined} */
let shown;

/**
 * A message that goes away by itself. As a popover it lies above an open dialog.
 * @param {string} message
 */
export function toast(message, { failed = false } = {}) {
  const attributes = { class: "toast", popover: "manual", role: failed ? "alert" : "status" };
  const element = h("div", attributes, icon(failed ? "alert" : "check"), message);
  shown?.remove();
  shown = document.body.appendChild(element);
  element.showPopover();
  setTimeout(() => element.remove(), failed ? 10_000 : 3000);
}
