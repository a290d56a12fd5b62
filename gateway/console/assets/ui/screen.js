// What fills the whole window.

import { h } from "../lib/dom.js";
import { brand } from "./frame.js";
import { loader } from "./states.js";

/**
 * Replaces everything, open dialogs too. A toast stays, since it may say why the screen has changed.
 * @param {HTMLElement} element
 */
export function showScreen(element) {
  for (const old of document.querySelectorAll("body > :not(.toast)")) old.remove();
  document.body.prepend(element);
  focusFirstField(element);
}

/**
 * A browser heeds `autofocus` only once after a page load.
 * @param {HTMLElement} element
 */
export function focusFirstField(element) {
  /** @type {HTMLElement | null} */
  const field = element.querySelector("[autofocus]");
  field?.focus();
}

/**
 * Stands in for a screen until what that needs has been loaded.
 * @template T
 * @param {AbortSignal} signal
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {(value: T) => void} show
 */
export function loadScreen(signal, load, show) {
  const loading = loader(signal, load, (value) => void show(value));
  showScreen(h("main", "centered", loading.element));
}

/**
 * One card in the middle, for someone who is not in the console yet.
 * @param {{title: string, lead: string, footnote?: Child}} text
 * @param {Child[]} children
 */
export function showCardScreen({ title, lead, footnote }, ...children) {
  document.title = `${title} · linkmill`;
  const heading = h("div", {}, h("h1", {}, title), h("p", "muted", lead));
  const card = h("section", "card padded stack", heading, children);
  showScreen(h("main", "centered", brand("/console"), card, footnote && h("p", "muted footnote", footnote)));
}
