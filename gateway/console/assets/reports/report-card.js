// The report of a campaign or the workspace, for the page's period.

import { request } from "../api/client.js";
import { downloadClicksButton } from "../clicks/download.js";
import { h } from "../lib/dom.js";
import { count, sentence } from "../lib/format.js";
import { periodName, periodQuery } from "../stats/period.js";
import { onTypingPause, segments } from "../ui/forms.js";
import { card } from "../ui/layout.js";
import { emptyState, loader } from "../ui/states.js";
import { growingTable } from "../ui/tables.js";
import { reportColumns } from "./columns.js";

const FIRST_ROWS = 10;
const MOST_ITEMS = 1000;
const SOURCE =
  "Made from single clicks, which are kept 400 days by default. Imported totals are not included.";

/**
 * @param {string} by
 * @param {string} period
 * @param {Api.ReportItem[]} items
 */
function itemTable(by, period, items) {
  if (items.length === 0) return emptyState("chart", "Nothing to report", `There is no ${by} to list.`);
  const notes = [
    `${periodName(period)}.`,
    items.length === MOST_ITEMS && `Only the ${count(MOST_ITEMS)} most clicked are listed.`,
    by === "variant"
      ? "A side is chosen at the click, so it has no click rate. Compare the conversions per clicked recipient."
      : "Rates are of the links and recipients that there are now.",
  ];
  const note = h("p", "table-note", notes.filter(Boolean).join(" "));
  return h("div", {}, growingTable(reportColumns(by), items, FIRST_ROWS), note);
}

/**
 * @param {object} options
 * @param {string} options.path
 * @param {string[]} options.groupings The values of `by` to offer. The first is shown at the start.
 * @param {import("../stats/period.js").Period} options.period
 * @param {string} [options.campaign]
 * @param {AbortSignal} options.signal
 */
export function reportCard({ path, groupings, period, campaign, signal }) {
  let by = groupings[0] ?? "link";
  const prefix = h("input", {
    type: "search",
    placeholder: "Tag prefix, such as store:",
    "aria-label": "Tag prefix",
    hidden: by !== "tag",
  });

  /**
   * @param {AbortSignal} signal
   * @returns {Promise<Api.Report>}
   */
  function load(signal) {
    const tagPrefix = by === "tag" ? prefix.value.trim() : null;
    const query = { ...periodQuery(period.get()), by, tagPrefix, limit: MOST_ITEMS };
    return request("GET", path, { query, signal });
  }
  const { element, reload } = loader(signal, load, ({ items }) => itemTable(by, period.get(), items));
  period.onChange(reload);
  onTypingPause(prefix, signal, reload);

  /** @type {import("../ui/forms.js").Choices} */
  const choices = groupings.map((value) => [value, sentence(value)]);
  const picker = segments("Report by", choices, by, (chosen) => {
    by = chosen;
    prefix.hidden = by !== "tag";
    reload();
  });
  return card(
    { title: "Report", lead: SOURCE, actions: downloadClicksButton(period, campaign) },
    h("div", "padded row report-choices", picker, prefix),
    element,
  );
}
