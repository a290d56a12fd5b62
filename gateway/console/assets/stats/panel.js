// The clicks of a link, a campaign or the workspace.

import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { count, percent, plural, sentence } from "../lib/format.js";
import { observable } from "../lib/observable.js";
import { figure, moment } from "../ui/layout.js";
import { emptyState, loader } from "../ui/states.js";
import { breakdown, countryName } from "./breakdown.js";
import { clickChart } from "./chart.js";
import { localDay, periodPicker, periodQuery } from "./period.js";

/**
 * The earliest moment at which the series can have a click. Old data keeps only a day's sum, at noon UTC of
 * that day, which can be before the first click and on the day before it in the browser's time zone.
 * Such sums are months old, so the series' usual end, which is now, is after all of them.
 * @param {Api.Time} firstClickAt
 */
function earliestPoint(firstClickAt) {
  const noon = new Date(firstClickAt).setUTCHours(12, 0, 0, 0);
  return new Date(Math.min(Date.parse(firstClickAt), noon));
}

/**
 * @param {(query: Api.Query) => Promise<Api.Stats>} get
 * @param {string} period
 */
async function fetchStats(get, period) {
  const query = { ...periodQuery(period), interval: period === "hours" ? "hour" : "day" };
  const stats = await get(query);
  if (period !== "all" || !stats.firstClickAt) return stats;
  const earliest = earliestPoint(stats.firstClickAt);
  if (earliest >= new Date(stats.from)) return stats;
  // Only an answer without a range counts imported clicks, but its series is just the last month.
  return { ...stats, series: (await get({ ...query, from: localDay(earliest) })).series };
}

/** @param {Api.Stats} stats */
function figures({ clicks, botClicks, links, clickedLinks, clickRate, lastClickAt }) {
  return h(
    "div",
    "figures",
    figure("Clicks", count(clicks), "by people"),
    figure("Bots", count(botClicks), "previews and crawlers"),
    // The API gives these two for all time, whatever the period.
    links != null &&
      figure(
        "All-time click rate",
        percent(clickRate ?? 0),
        `${count(clickedLinks ?? 0)} of ${plural(links, "link")}`,
      ),
    figure("Last click", lastClickAt ? moment(lastClickAt) : "None yet", "of all time"),
  );
}

/**
 * @param {Api.Stats} stats
 * @param {Child} totals
 * @param {AbortSignal} signal
 */
function content(stats, totals, signal) {
  const hasSeries = stats.series.some((point) => point.clicks > 0);
  const quiet = stats.lastClickAt
    ? emptyState("chart", "No clicks in this period", "Pick a longer one to see earlier clicks.")
    : emptyState("chart", "No clicks to chart yet", "A click shows here a few seconds after it happens.");
  return [
    h("div", "card", figures(stats), totals, hasSeries ? clickChart(stats, signal) : quiet),
    hasSeries &&
      h(
        "div",
        "breakdowns",
        breakdown("Countries", stats.countries, countryName),
        breakdown("Referrers", stats.referrers),
        breakdown("Devices", stats.devices, sentence),
        breakdown("Browsers", stats.browsers),
        breakdown("Operating systems", stats.operatingSystems),
      ),
  ];
}

/**
 * @param {object} options
 * @param {string} options.path
 * @param {Api.Query} [options.query]
 * @param {import("./period.js").Period} [options.period]
 * @param {Child} [options.totals] More figures, which go above the chart.
 * @param {AbortSignal} options.signal
 */
export function statsPanel({ path, query, period = observable("all"), totals, signal }) {
  /** @param {AbortSignal} signal */
  const load = (signal) =>
    fetchStats((more) => request("GET", path, { query: { ...query, ...more }, signal }), period.get());
  const { element, reload } = loader(signal, load, (stats, signal) => content(stats, totals, signal));
  period.onChange(reload);
  const heading = h("header", "heading", h("h2", {}, "Performance"), periodPicker(period));
  return h("section", "stack", heading, element);
}
