// What a job and its preview both tell: options, columns, warnings and messages.

import { h } from "../lib/dom.js";
import { capitalised, plural } from "../lib/format.js";
import { fieldLabel } from "../links/fields.js";
import { notice } from "../ui/states.js";

/** @type {Record<string, string>} Other options are called as a link's fields are. */
const OPTION_LABELS = {
  to: "Page",
  maxSegments: "Most SMS segments",
  urlColumn: "Destination column",
  refColumn: "Recipient ID column",
  keyColumn: "Custom key column",
  ignoreColumn: "Ignored column",
  callbackUrl: "Webhook URL",
  charset: "Character set",
};

/** @type {Record<string, string>} */
const COLUMN_USES = { to: "Columns in the page", message: "Columns in the message", tagColumn: "Tag column" };

/** @param {string} name */
export const optionLabel = (name) => OPTION_LABELS[name] ?? fieldLabel(name);

/**
 * @param {Api.Job} job
 * @returns {[string, Child][]}
 */
export function optionFacts(job) {
  const shownElsewhere = ["name", "mode", "sheet", "callbackUrl"];
  const given = Object.entries(job.options ?? {}).filter(([name]) => !shownElsewhere.includes(name));
  return given.flatMap(([name, value]) => {
    const texts = [value]
      .flat()
      .flatMap((one) => (one === true ? "Yes" : one === false ? "No" : `${one ?? ""}` || []));
    const look = ["to", "message", "rules"].includes(name) ? "message-text" : "";
    return texts.length > 0 ? [[optionLabel(name), texts.map((text) => h("div", look, text))]] : [];
  });
}

/**
 * @param {Pick<Api.Job, "columns" | "sheet">} report
 * @returns {[string, Child][]}
 */
export function columnFacts({ columns, sheet }) {
  /** @type {[string, Child][]} */
  const used = Object.entries(columns).map(([use, names]) => [
    COLUMN_USES[use] ?? `${fieldLabel(use)} column`,
    names,
  ]);
  return [["Sheet", sheet], ...used];
}

/** @param {Api.Warning[]} warnings */
export function warningNotices(warnings) {
  const notices = warnings.map(({ message }) => notice("warning", capitalised(message)));
  // A running job shows them anew every second, and an alert would be read out each time.
  for (const element of notices) element.role = "note";
  return notices;
}

/** @param {Api.MessageFields} row */
export function messageCell({ message, smsEncoding, smsSegments }) {
  if (!message) return null;
  const size = `${plural(smsSegments ?? 0, "SMS segment")} · ${smsEncoding === "gsm7" ? "GSM-7" : "UCS-2"}`;
  return [h("p", "message-text", message), h("small", {}, size)];
}
