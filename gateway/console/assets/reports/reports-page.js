import { observable } from "../lib/observable.js";
import { periodPicker } from "../stats/period.js";
import { card, page } from "../ui/layout.js";
import { reportCard } from "./report-card.js";
import { reportTotals } from "./totals.js";

/** @param {Visit} visit */
export function reportsPage({ signal }) {
  const period = observable("30");
  const source = { path: "/report", period, signal };
  return page(
    { title: "Reports", lead: "Campaigns, tags and links side by side.", actions: periodPicker(period) },
    card({}, reportTotals({ ...source, withClicks: true })),
    reportCard({ ...source, groupings: ["campaign", "tag", "link"] }),
  );
}
