// How far an endpoint has been sent the clicks.

import { h } from "../lib/dom.js";
import { dateTime, plural } from "../lib/format.js";

/** @param {Api.Endpoint} endpoint */
export function clickProgress({ clicks, disabled }) {
  if (!clicks) return null;
  const { waiting, missed, lastError, nextAttemptAt } = clicks;
  const state = waiting > 0 ? `${plural(waiting, "visit")} waiting.` : "No visits waiting.";
  const next = disabled
    ? "When you enable it, it goes on where it stopped."
    : nextAttemptAt && `Next attempt: ${dateTime(nextAttemptAt)}.`;
  return h(
    "div",
    "click-progress",
    h("small", {}, state, next && ` ${next}`),
    lastError && h("p", "row-note", `The last attempt failed: ${lastError}`),
    missed > 0 && h("p", "row-note", `${plural(missed, "visit")} missed: erased for age before being sent.`),
  );
}
