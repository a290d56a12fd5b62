// A file's first rows, with what each column is taken as.

import { h } from "../lib/dom.js";
import { fieldLabel } from "../links/fields.js";
import { clipped } from "../ui/layout.js";
import { findColumn } from "./columns.js";

const ROWS = 3;

/**
 * @param {Api.Preview} preview
 * @param {import("./draft.js").Draft} draft
 */
export function fileTable({ header, rows, fields }, draft) {
  /** @type {(option: string, column: number) => boolean} */
  const isNamed = (option, column) =>
    draft.values(option).some((name) => findColumn(header, name) === column);
  const meanings = header.map((_, column) => {
    const found = new Set(Object.keys(fields).filter((name) => fields[name] === column));
    // `fields` has one column for each meaning, and these options can name several.
    if (isNamed("urlColumn", column)) found.add("longUrl");
    if (isNamed("tagColumn", column)) found.add("tags");
    return [...found];
  });
  const tint = (/** @type {number} */ column) => (meanings[column]?.length ? "taken" : "");

  const heads = header.map((name, column) => {
    const labels = meanings[column]?.map((meaning) => h("span", "badge good", fieldLabel(meaning)));
    const meaning = labels?.length
      ? labels
      : h("span", "badge", isNamed("ignoreColumn", column) ? "Ignored" : "Kept as it is");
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
