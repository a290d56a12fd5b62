// A link's rules, with the names that its clicks and reports call them by.

import { h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { badges, card, clipped } from "../ui/layout.js";
import { table } from "../ui/tables.js";

/** @param {Api.Rule} rule */
function conditions({ device, country, language }) {
  const given = Object.entries({ device, country, language }).filter(([, value]) => value);
  return given.length ? badges(given.map(([name, value]) => `${name}: ${value}`)) : "Everyone";
}

/**
 * A side without a name is `a`, `b` and so on.
 * @param {{name?: string | null}} side
 * @param {number} index
 */
const sideName = ({ name }, index) => name ?? String.fromCharCode("a".charCodeAt(0) + index);

/** @param {Api.Rule} rule */
function targets({ longUrl, split }) {
  if (longUrl || !split) return longUrl;
  const total = split.reduce((sum, side) => sum + side.weight, 0);
  return split.map((side, index) =>
    h(
      "div",
      {},
      h("span", "name", sideName(side, index)),
      `: ${percent(side.weight / total)} to ${side.longUrl}`,
    ),
  );
}

/**
 * How many rules there are, and the names in them.
 * @param {Api.Rule[]} rules
 */
export function rulesSummary(rules) {
  const names = rules.flatMap((rule) => [rule.name, ...(rule.split ?? []).map(sideName)]).filter(Boolean);
  return names.length > 0 ? `${rules.length} (${names.join(", ")})` : `${rules.length}`;
}

/** @param {Api.Rule[]} rules */
export function rulesCard(rules) {
  /** @type {Column<Api.Rule>[]} */
  const names = [{ label: "Name", cell: ({ name }) => name && clipped(name) }];
  /** @type {Column<Api.Rule>[]} */
  const columns = [
    ...(rules.some(({ name }) => name) ? names : []),
    { label: "Visitors", cell: conditions },
    { label: "Go to", kind: "wrap", cell: targets },
  ];
  return card(
    { title: "Rules", lead: "Tried in order. They are set by a file's job, or through the API." },
    table(columns, rules),
  );
}
