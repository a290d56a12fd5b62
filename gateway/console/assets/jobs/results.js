// An ended job's rows: the downloads, the failures and a sample.

import { download } from "../api/client.js";
import { jobPath, jobResults } from "../api/jobs.js";
import { h } from "../lib/dom.js";
import { capitalised, count } from "../lib/format.js";
import { CLICK_FILTERS, clickedSuffix, FORMATS } from "../links/export.js";
import { linkOfResult, shortLink } from "../links/locate.js";
import { button } from "../ui/buttons.js";
import { checkbox, select, valuesOf } from "../ui/forms.js";
import { card, cardBody, clipped, statusBadge, twoLines } from "../ui/layout.js";
import { loader } from "../ui/states.js";
import { table } from "../ui/tables.js";
import { isRemoval } from "./describe.js";
import { messageCell } from "./report.js";

const FAILURES_SHOWN = 100;
const SAMPLE_ROWS = 5;

/**
 * @param {Api.RowResult} result
 * @returns {[label: string, link: Pick<Api.RowResult, "key" | "shortUrl" | "longUrl">][]}
 */
const linksOf = (result) => (result.links ? Object.entries(result.links) : [["", result]]);

/** @type {Column<Api.RowResult>[]} */
const FAILURE_COLUMNS = [
  { label: "Row", kind: "number", cell: (result) => count(result.fileRow ?? result.row) },
  { label: "Recipient ID", cell: (result) => result.ref && clipped(result.ref) },
  {
    label: "Destination",
    cell: (result) => linksOf(result).map(([, { longUrl }]) => longUrl && clipped(longUrl)),
  },
  { label: "Reason", kind: "wrap", cell: (result) => result.error && capitalised(result.error.message) },
];

/** @param {Api.RowResult} result */
function linksCell(result) {
  if (result.error) return h("p", "row-note", capitalised(result.error.message));
  const links = linksOf(result).map(([label, link]) => {
    const located = linkOfResult(link);
    const name = h("div", "row", label && h("span", "badge", label), located && shortLink(located));
    return twoLines(name, clipped(link.longUrl));
  });
  return [links, result.warning && h("p", "row-note", capitalised(result.warning.message))];
}

/**
 * Without numbers: only a row with an error or a warning knows its number in the file.
 * @param {Api.Job} job
 * @returns {Column<Api.RowResult>[]}
 */
function sampleColumns(job) {
  /** @type {Column<Api.RowResult>[]} */
  const message = job.options?.message ? [{ label: "Message", kind: "wrap", cell: messageCell }] : [];
  return [
    { label: "Link", kind: "main", cell: linksCell },
    ...message,
    { label: "Status", cell: (result) => statusBadge(result.status) },
  ];
}

/**
 * @param {Api.Job} job
 * @param {string} suffix
 * @param {Api.Query} query
 */
function save(job, suffix, query) {
  const stem = job.name?.replace(/\.\w+(\.gz)?$/, "") || job.id;
  return download(`${jobPath(job.id)}/results`, query, `${stem}${suffix}.${query.format}`);
}

/**
 * @param {Api.Job} job
 * @param {Column<Api.RowResult>[]} columns
 * @param {Api.Query} query
 * @param {AbortSignal} signal
 */
function resultTable(job, columns, query, signal) {
  const load = (/** @type {AbortSignal} */ signal) => jobResults(job, query, signal);
  return loader(signal, load, (results) => table(columns, results)).element;
}

/**
 * @param {Api.Job} job
 * @param {AbortSignal} signal
 */
function resultCard(job, signal) {
  const choices = h(
    "div",
    "download-choices",
    select("clicked", "Recipients", CLICK_FILTERS),
    checkbox("clicks", "With each row's clicks"),
    checkbox("plain", "Plain CSV, for programs rather than Excel"),
  );
  const downloads = FORMATS.map(([format, label], index) => {
    const run = () => {
      const { clicks, clicked, plain } = valuesOf(choices);
      const suffix = clickedSuffix(clicked) || (clicks ? "-clicks" : "-short");
      const dialect = format === "csv" && !plain ? "input" : null;
      return save(job, suffix, { format, dialect, clicks, clicked });
    };
    return button(label, run, { icon: "download", kind: index === 0 ? "primary" : undefined });
  });
  const lead = "Your own columns and the short links, in your file's order.";
  return card(
    { title: "Download the result", lead, actions: downloads },
    cardBody(choices),
    resultTable(job, sampleColumns(job), { limit: SAMPLE_ROWS }, signal),
    job.total > SAMPLE_ROWS && h("p", "table-note", `The first ${SAMPLE_ROWS} of ${count(job.total)} rows.`),
  );
}

/**
 * @param {Api.Job} job
 * @param {AbortSignal} signal
 */
function failuresCard(job, signal) {
  const run = () => save(job, "-failed", { format: "csv", dialect: "input", status: "failed" });
  const actions = button("Download failed rows", run, { icon: "download" });
  const note = `The first ${FAILURES_SHOWN} of ${count(job.failed)}. The download has them all.`;
  return card(
    {
      title: "Failed rows",
      lead: "Numbered as in your file. Correct them there or in the result, then choose “Send corrected file”.",
      actions,
    },
    h(
      "div",
      "bounded",
      resultTable(job, FAILURE_COLUMNS, { status: "failed", limit: FAILURES_SHOWN }, signal),
    ),
    job.failed > FAILURES_SHOWN && h("p", "table-note", note),
  );
}

/**
 * @param {Api.Job} job
 * @param {AbortSignal} signal
 */
export function results(job, signal) {
  if (isRemoval(job)) return null;
  return [resultCard(job, signal), job.failed > 0 && failuresCard(job, signal)];
}
