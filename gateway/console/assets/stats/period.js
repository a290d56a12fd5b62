// The period that a page's figures are about.

import { h } from "../lib/dom.js";
import { TIME_ZONE, toLocalInput } from "../lib/format.js";
import { iconButton } from "../ui/buttons.js";
import { segments } from "../ui/forms.js";

/** @typedef {import("../lib/observable.js").Observable<string>} Period One of `PERIODS`. */

/** @type {import("../ui/forms.js").Choices} */
const PERIODS = [
  ["hours", "48 hours"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
  ["all", "All"],
];

/** @param {Api.Time | Date} time */
export const localDay = (time) => toLocalInput(time).slice(0, 10);

/** @param {string} period */
function startOf(period) {
  if (period === "all") return null;
  const start = new Date();
  if (period === "hours") {
    start.setMinutes(0, 0, 0);
    return new Date(start.getTime() - 47 * 3_600_000).toISOString();
  }
  start.setDate(start.getDate() - Number(period) + 1);
  return localDay(start);
}

/**
 * Statistics, reports and the export of clicks all take these parameters.
 * @param {string} period
 */
export const periodQuery = (period) => ({ from: startOf(period), timeZone: TIME_ZONE });

/** @param {string} period */
export function periodName(period) {
  const label = PERIODS.find(([value]) => value === period)?.[1];
  return period === "all" ? "All clicks that are kept" : `The last ${label}`;
}

/** @param {Period} period */
export function periodPicker(period) {
  // Setting the same period again has everything that follows it load anew.
  const refresh = iconButton("refresh", "Refresh", () => period.set(period.get()));
  return h("div", "row tight", segments("Period", PERIODS, period.get(), period.set), refresh);
}
