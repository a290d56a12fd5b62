// A report's total, as large numbers.

import { request } from "../api/client.js";
import { h } from "../lib/dom.js";
import { count, percent, plural } from "../lib/format.js";
import { periodQuery } from "../stats/period.js";
import { figure } from "../ui/layout.js";
import { loader } from "../ui/states.js";
import { revenueLines } from "./columns.js";

/**
 * @param {string} label
 * @param {number} clicked
 * @param {number} all
 * @param {string} noun
 */
function rate(label, clicked, all, noun) {
  return all > 0 && figure(label, percent(clicked / all), `${count(clicked)} of ${plural(all, noun)}`);
}

/**
 * @param {Api.ReportItem} total
 * @param {boolean} withClicks
 */
function figures(total, withClicks) {
  const revenue = revenueLines(total);
  return h(
    "div",
    "figures",
    withClicks && figure("Clicks", count(total.clicks), "by people"),
    rate("Clicked recipients", total.clickedRecipients, total.recipients, "recipient"),
    rate("Clicked links", total.clickedLinks, total.links, "link"),
    figure("Conversions", count(total.conversions)),
    figure("Revenue", revenue.length > 0 ? revenue : "None"),
  );
}

/**
 * They load by themselves, so that a slow report holds up nothing else on the page.
 * @param {object} options
 * @param {string} options.path
 * @param {import("../stats/period.js").Period} options.period
 * @param {boolean} [options.withClicks] For a page that has no statistics to show them.
 * @param {AbortSignal} options.signal
 */
export function reportTotals({ path, period, withClicks = false, signal }) {
  /** @type {(signal: AbortSignal) => Promise<Api.Report>} */
  const load = (signal) =>
    request("GET", path, { query: { ...periodQuery(period.get()), limit: 1 }, signal });
  const { element, reload } = loader(signal, load, ({ total }) => figures(total, withClicks));
  period.onChange(reload);
  element.classList.add("totals");
  return element;
}
