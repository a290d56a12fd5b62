// Entries of the audit trail as rows.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { exactTime, withoutScheme } from "../lib/format.js";
import { linkAddress } from "../links/locate.js";
import { clipped, twoLines } from "../ui/layout.js";
import { actionInWords } from "./actions.js";
import { changedValues } from "./values.js";

/** @type {Api.AuditAction[]} */
const ABOUT_A_JOB = ["job.submitted", "job.canceled", "export.results", "recipient.erased"];

/**
 * A link's entry leads to its page. Opening the short URL itself would count as a click.
 * @param {Api.AuditEntry} entry
 */
function subjectOf({ action, subject }) {
  /** @type {(href: string, text: string) => Child} */
  const leadTo = (href, text) => h("a", { href, class: "clip", title: subject }, text);
  if (ABOUT_A_JOB.includes(action)) return leadTo(address("jobs", subject), subject);
  const url = action.startsWith("link.") && URL.parse(subject);
  if (!url) return clipped(subject);
  const link = { key: decodeURIComponent(url.pathname.slice(1)), domain: url.host, shortUrl: subject };
  return leadTo(linkAddress(link), withoutScheme(subject));
}

/**
 * @param {string} [knownSubject] Left out of the rows, because the page is about it.
 * @returns {Column<Api.AuditEntry>[]}
 */
export function entryColumns(knownSubject) {
  /** @param {Api.AuditEntry} entry */
  const what = (entry) =>
    twoLines(
      h("span", "clip name", actionInWords(entry)),
      entry.subject !== knownSubject && subjectOf(entry),
    );
  return [
    { label: "What", kind: "main", cell: what },
    { label: "Values", kind: "wrap", cell: changedValues },
    { label: "Who", cell: ({ actor }) => clipped(actor) },
    { label: "When", cell: ({ time }) => h("time", { datetime: time }, exactTime(time)) },
  ];
}
