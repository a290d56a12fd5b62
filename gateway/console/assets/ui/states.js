// What stands in for content that is loading, missing or failed.

import { fill, h } from "../lib/dom.js";
import { latestOnly, messageOf } from "../lib/tasks.js";
import { button } from "./buttons.js";
import { icon } from "./icons.js";

/**
 * @param {"info" | "warning" | "error"} tone
 * @param {Child[]} children
 */
export function notice(tone, ...children) {
  const attributes = { class: `notice ${tone}`, role: tone === "info" ? "note" : "alert" };
  return h("div", attributes, icon(tone === "info" ? "info" : "alert"), h("div", {}, children));
}

/**
 * @param {import("./icons.js").IconName} symbol
 * @param {string} title
 * @param {string} text
 * @param {Child} [action]
 */
export function emptyState(symbol, title, text, action) {
  return h("div", "state", h("span", "emblem", icon(symbol)), h("h3", {}, title), h("p", {}, text), action);
}

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 */
export function errorState(error, retry) {
  const again = button("Try again", retry, { icon: "refresh" });
  const element = emptyState("alert", "This could not be loaded", messageOf(error), again);
  element.role = "alert";
  return element;
}

export function skeleton() {
  const lines = Array.from({ length: 4 }, () => h("span"));
  return h("div", { class: "skeleton", role: "status", "aria-label": "Loading" }, lines);
}

/**
 * Loads something and shows it. A reload keeps the old content in view until the new has come.
 * @template T
 * @param {AbortSignal} pageSignal
 * @param {(signal: AbortSignal) => Promise<T>} load
 * @param {(value: T, signal: AbortSignal, reload: () => Promise<void>) => Child} render
 *   Its signal aborts when that content is replaced.
 */
export function loader(pageSignal, load, render) {
  const element = h("div", "loader", skeleton());
  const nextLoad = latestOnly(pageSignal);
  const nextContent = latestOnly(pageSignal);

  async function reload() {
    const signal = nextLoad();
    element.ariaBusy = "true";
    try {
      const value = await load(signal);
      if (!signal.aborted) fill(element, render(value, nextContent(), reload));
    } catch (error) {
      if (signal.aborted) return;
      nextContent();
      fill(element, errorState(error, reload));
    }
    if (!signal.aborted) element.ariaBusy = null;
  }

  reload();
  return { element, reload };
}
