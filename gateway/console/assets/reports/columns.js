// A report's items as the columns of a table.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, percent, sentence, withoutScheme } from "../lib/format.js";
import { money } from "../lib/money.js";
import { twoLines } from "../ui/layout.js";

/**
 * A line for each currency, since they cannot be added up.
 * @param {Api.ReportItem} item
 */
export function revenueLines({ revenue }) {
  return Object.entries(revenue).map(([currency, amount]) => h("div", {}, money(amount, currency)));
}

/**
 * @param {number} part
 * @param {number} whole
 */
function rateCell(part, whole) {
  return whole > 0 && twoLines(percent(part / whole), `${count(part)} of ${count(whole)}`);
}

/**
 * @param {string} by
 * @param {Api.ReportItem} item
 */
function nameCell(by, { name }) {
  if (name === null) return h("span", "muted", `No ${by}`);
  const look = { class: "clip name", title: name };
  if (by === "campaign") return h("a", { ...look, href: address("campaigns", name) }, name);
  // A report gives only the short URL, which the search finds.
  if (by === "link") return h("a", { ...look, href: address("links", "", { q: name }) }, withoutScheme(name));
  return h("span", look, name);
}

/** @type {Column<Api.ReportItem>} */
const CONVERSIONS = { label: "Conversions", kind: "number", cell: (item) => count(item.conversions) };

/** @type {Column<Api.ReportItem>[]} */
const RATE_COLUMNS = [
  { label: "Clicked links", kind: "number", cell: (item) => rateCell(item.clickedLinks, item.links) },
  {
    label: "Clicked recipients",
    kind: "number",
    cell: (item) => rateCell(item.clickedRecipients, item.recipients),
  },
  CONVERSIONS,
];

/**
 * A variant has only the links on which it was served, so its click rate would be close to 100% and say nothing.
 * @type {Column<Api.ReportItem>[]}
 */
const VARIANT_COLUMNS = [
  { label: "Clicked links", kind: "number", cell: (item) => count(item.clickedLinks) },
  { label: "Clicked recipients", kind: "number", cell: (item) => count(item.clickedRecipients) },
  CONVERSIONS,
  {
    label: "Per clicked recipient",
    kind: "number",
    cell: (item) => item.clickedRecipients > 0 && percent(item.conversions / item.clickedRecipients),
  },
];

/**
 * @param {string} by
 * @returns {Column<Api.ReportItem>[]}
 */
export function reportColumns(by) {
  /** @param {Api.ReportItem} item */
  function revenue(item) {
    const lines = revenueLines(item);
    return lines.length > 0 && h("div", {}, lines);
  }
  return [
    { label: sentence(by), kind: "main", cell: (item) => nameCell(by, item) },
    { label: "Clicks", kind: "number", cell: (item) => count(item.clicks) },
    ...(by === "variant" ? VARIANT_COLUMNS : RATE_COLUMNS),
    { label: "Revenue", kind: "number", cell: revenue },
  ];
}
