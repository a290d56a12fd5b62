// The parts that pages are made of.

import { h } from "../lib/dom.js";
import { ago, dateTime, sentence } from "../lib/format.js";
import { icon } from "./icons.js";
import { emptyState } from "./states.js";

/**
 * @param {{title: string, status?: string, lead?: Child, actions?: Child}} heading
 * @param {Child[]} children
 */
export function page({ title, status, lead, actions }, ...children) {
  document.title = `${title} · linkmill`;
  const name = h("div", "row", h("h1", {}, title), status && statusBadge(status));
  const text = h("div", "page-title", name, lead && h("p", "muted", lead));
  return h("div", "page", h("header", "heading", text, h("div", "row", actions)), children);
}

/**
 * @param {string} href
 * @param {string} label
 */
export const backLink = (href, label) => h("a", { href, class: "back" }, icon("back"), label);

/**
 * @param {{title?: string, lead?: string, actions?: Child}} heading
 * @param {Child[]} children
 */
export function card({ title, lead, actions }, ...children) {
  const text = h("div", {}, h("h2", {}, title), lead && h("p", "muted", lead));
  const header = title && h("header", "heading", text, h("div", "row", actions));
  return h("section", { class: "card", "aria-label": title }, header, children);
}

/** @param {Child[]} children */
export const cardBody = (...children) => h("div", "padded stack", children);

/**
 * @param {string} title
 * @param {string} text
 */
export function forbiddenPage(title, text) {
  return page({ title }, card({}, emptyState("lock", "This page is not open to you", text)));
}

/** @type {Record<string, string[]>} */
const TONES = {
  good: ["active", "completed", "delivered", "created", "updated"],
  busy: ["running", "queued", "pending", "scheduled"],
  held: ["paused", "campaign_paused", "disabled", "deleting"],
  bad: ["failed", "blocked", "domain_removed"],
};

/** @param {string} status */
export function statusBadge(status) {
  const tone = Object.keys(TONES).find((tone) => TONES[tone]?.includes(status));
  return h("span", `badge dot ${tone ?? ""}`, sentence(status));
}

/** @param {string[]} labels */
export function badges(labels) {
  const badge = (/** @type {string} */ label) => h("span", "badge", label);
  return h("span", "badges", labels.map(badge));
}

/** @param {Api.Time} time */
export const moment = (time) => h("time", { datetime: time, title: dateTime(time) }, ago(time));

/**
 * One line, cut to fit. Pointing at it shows the whole.
 * @param {string | null | undefined} text
 */
export const clipped = (text) => h("span", { class: "clip", title: text }, text);

/**
 * @param {Child} first
 * @param {Child} second
 */
export const twoLines = (first, second) => h("div", "two-lines", first, second && h("small", {}, second));

/**
 * Labels with their values. Those without a value are left out.
 * @param {[label: string, value: Child][]} entries
 */
export function facts(entries) {
  const given = entries.filter(([, value]) => value);
  const items = given.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)));
  return h("dl", "facts padded", items);
}

/**
 * A large number with its label.
 * @param {string} label
 * @param {Child} value
 * @param {string} [note]
 */
export function figure(label, value, note) {
  const attributes = { class: "figure", role: "group", "aria-label": label };
  return h("div", attributes, h("span", {}, label), h("strong", {}, value), note && h("small", {}, note));
}
