// How a file's first rows would come out.

import { columnFacts, messageCell, warningNotices } from "../jobs/report.js";
import { h } from "../lib/dom.js";
import { capitalised, count, dateTime, plural, withoutScheme } from "../lib/format.js";
import { fieldLabel } from "../links/fields.js";
import { rulesSummary } from "../links/rules.js";
import { cardBody, facts, twoLines } from "../ui/layout.js";
import { table } from "../ui/tables.js";

const ROWS = 5;

/** @type {Column<Api.PreviewRow>} */
const ROW = { label: "Row", kind: "number", cell: (row) => count(row.fileRow) };

/** @type {Column<Api.PreviewRow>} */
const REASON = { label: "Reason", kind: "wrap", cell: (row) => row.error && capitalised(row.error.message) };

/** @param {[name: string, value: unknown]} field */
function setting([name, value]) {
  const label = fieldLabel(name);
  if (typeof value === "boolean") return `${label}: ${value ? "yes" : "no"}`;
  if (value === null) return `${label}: none`;
  if (Array.isArray(value)) return `${label}: ${name === "rules" ? rulesSummary(value) : value.join(", ")}`;
  return `${label}: ${name === "expiresAt" || name === "notBefore" ? dateTime(`${value}`) : value}`;
}

/** @param {Api.PreviewLink} link */
function linkSummary({ shortUrl, fields }) {
  const { label, longUrl, ...others } = /** @type {{label?: string, longUrl?: string}} */ (fields);
  const settings = Object.entries(others).map(setting).join(" · ") || (!longUrl && "No change");
  const name = h(
    "div",
    "row",
    label && h("span", "badge", label),
    h("span", "clip name", withoutScheme(shortUrl)),
  );
  return twoLines(name, [h("div", {}, longUrl), h("div", {}, settings)]);
}

/** @param {Api.PreviewRow} row */
function linksCell({ links, warning }) {
  return [links.map(linkSummary), warning && h("p", "row-note", capitalised(warning.message))];
}

/** @param {Api.PreviewRow[]} rows */
function linksTable(rows) {
  /** @type {Column<Api.PreviewRow>[]} */
  const columns = [ROW, { label: "Link", kind: "main", cell: linksCell }];
  if (rows.some((row) => row.message)) columns.push({ label: "Message", kind: "wrap", cell: messageCell });
  return table(columns, rows);
}

/** @param {Api.Preview} preview */
function failures({ checked, failing, failures }) {
  const more = failing > failures.length ? ` These are the first ${failures.length}.` : "";
  const summary = `${count(failing)} of the ${plural(checked, "row")} checked would fail.${more}`;
  return h(
    "section",
    { class: "failing", "aria-label": "Rows that would fail" },
    h("strong", "alarm", summary),
    table([ROW, REASON], failures),
  );
}

/** @param {Api.Preview} preview */
export function outcome(preview) {
  const good = preview.results.filter((row) => !row.error).slice(0, ROWS);
  const used = columnFacts(preview);
  return [
    preview.warnings.length > 0 && cardBody(warningNotices(preview.warnings)),
    good.length > 0 && linksTable(good),
    preview.failing > 0 && failures(preview),
    preview.checked > 0 && used.some(([, names]) => names) && facts(used),
  ];
}
