// A file's first rows, with what each column is taken as.

import { h } from "../lib/dom.js";
import { fieldLabel } from "../links/fields.js";
import { clipped } from "../ui/layout.js";

const ROWS = 6;

/** @param {Api.Preview} preview */
export function previewTable({ header, rows, fields }) {
  const meanings = header.map((_, column) => Object.keys(fields).filter((name) => fields[name] === column));
  const tint = (/** @type {number} */ column) => (meanings[column]?.length ? "taken" : "");

  const heads = header.map((name, column) => {
    const labels = meanings[column]?.map((meaning) => h("span", "badge good", fieldLabel(meaning)));
    const meaning = labels?.length ? labels : h("span", "badge", "Kept as it is");
    return h("th", { scope: "col", class: tint(column) }, clipped(name), meaning);
  });
  /** @param {string[]} cells */
  function row(cells) {
    const shown = header.map((_, column) => h("td", tint(column), clipped(cells[column] ?? "")));
    return h("tr", {}, shown);
  }
  const body = h("tbody", {}, rows.slice(0, ROWS).map(row));
  const region = { class: "scroll sheet", tabindex: 0, role: "region", "aria-label": "First rows" };
  return h("div", region, h("table", {}, h("thead", {}, h("tr", {}, heads)), body));
}
