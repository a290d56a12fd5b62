// The clicks of a link, a campaign or the workspace.

import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { count, percent, plural, sentence, TIME_ZONE, toLocalInput } from "../lib/format.js";
import { iconButton } from "../ui/buttons.js";
import { segments } from "../ui/forms.js";
import { figure, moment } from "../ui/layout.js";
import { emptyState, loader } from "../ui/states.js";
import { breakdown, countryName } from "./breakdown.js";
import { clickChart } from "./chart.js";

/** @type {import("../ui/forms.js").Choices} */
const RANGES = [
  ["hours", "48 hours"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
  ["all", "All"],
];

/** @param {Api.Time | Date} time */
const localDay = (time) => toLocalInput(time).slice(0, 10);

/**
 * @param {string} range
 * @returns {Api.Query}
 */
function rangeQuery(range) {
  if (range === "all") return {};
  const start = new Date();
  if (range === "hours") {
    start.setMinutes(0, 0, 0);
    return { interval: "hour", from: new Date(start.getTime() - 47 * 3_600_000).toISOString() };
  }
  start.setDate(start.getDate() - Number(range) + 1);
  return { from: localDay(start) };
}

/**
 * @param {(query: Api.Query) => Promise<Api.Stats>} get
 * @param {string} range
 */
async function fetchStats(get, range) {
  const stats = await get(rangeQuery(range));
  const first = stats.firstClickAt;
  if (range !== "all" || !first || Date.parse(first) >= Date.parse(stats.from)) return stats;
  // Only an answer without a range counts imported clicks, but its series is just the last month.
  return { ...stats, series: (await get({ from: localDay(first) })).series };
}

/** @param {Api.Stats} stats */
function figures({ clicks, botClicks, links, clickedLinks, clickRate, lastClickAt }) {
  return h(
    "div",
    "figures",
    figure("Clicks", count(clicks), "by people"),
    links != null &&
      figure(
        "Click rate",
        percent(clickRate ?? 0),
        `${count(clickedLinks ?? 0)} of ${plural(links, "link")}, ever`,
      ),
    figure("Bots", count(botClicks), "previews and crawlers"),
    figure("Last click", lastClickAt ? moment(lastClickAt) : "None yet"),
  );
}

/**
 * @param {Api.Stats} stats
 * @param {AbortSignal} signal
 */
function report(stats, signal) {
  const hasSeries = stats.series.some((point) => point.clicks > 0);
  const quiet = stats.lastClickAt
    ? emptyState("chart", "No clicks in this period", "Pick a longer one to see earlier clicks.")
    : emptyState("chart", "No clicks to chart yet", "A click shows here a few seconds after it happens.");
  return [
    h("div", "card", figures(stats), hasSeries ? clickChart(stats, signal) : quiet),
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

/** @param {{path: string, query?: Api.Query, range?: string, signal: AbortSignal}} options */
export function statsPanel({ path, query, range = "all", signal }) {
  /** @param {AbortSignal} signal */
  const load = (signal) =>
    fetchStats(
      (more) => request("GET", path, { query: { ...query, ...more, timeZone: TIME_ZONE }, signal }),
      range,
    );
  const { element, reload } = loader(signal, load, report);
  const picker = segments("Period", RANGES, range, (chosen) => {
    range = chosen;
    reload();
  });
  const controls = h("div", "row tight", picker, iconButton("refresh", "Refresh", reload));
  return h("section", "stack", h("header", "heading", h("h2", {}, "Performance"), controls), element);
}
