// An ended job's rows: the downloads, the failures and a sample.

import { download } from "../api/client.js";
import { jobPath, jobResults } from "../api/jobs.js";
import { h } from "../lib/dom.js";
import { capitalised, count } from "../lib/format.js";
import { FORMATS } from "../links/export.js";
import { linkOfResult, shortLink } from "../links/locate.js";
import { button } from "../ui/buttons.js";
import { checkbox, valuesOf } from "../ui/forms.js";
import { card, clipped, statusBadge } from "../ui/layout.js";
import { loader } from "../ui/states.js";
import { table } from "../ui/tables.js";

const FAILURES_SHOWN = 100;
const SAMPLE_ROWS = 5;

/** @type {Column<Api.RowResult>} */
const ROW = { label: "Row", kind: "number", cell: (result) => count(result.row) };

/** @type {Column<Api.RowResult>[]} */
const FAILURE_COLUMNS = [
  ROW,
  { label: "Recipient ID", cell: (result) => result.ref && clipped(result.ref) },
  { label: "Destination", cell: (result) => result.longUrl && clipped(result.longUrl) },
  { label: "Reason", kind: "wrap", cell: (result) => result.error && capitalised(result.error.message) },
];

/** @param {Api.RowResult} result */
function resultLink(result) {
  const link = linkOfResult(result);
  return link && shortLink(link);
}

/** @type {Column<Api.RowResult>[]} */
const SAMPLE_COLUMNS = [
  ROW,
  { label: "Destination", kind: "main", cell: (result) => clipped(result.longUrl) },
  { label: "Short link", cell: resultLink },
  { label: "Status", cell: (result) => statusBadge(result.status) },
];

/**
 * @param {Api.Job} job
 * @param {string} suffix
 * @param {Api.Query} query
 */
function save(job, suffix, query) {
  const stem = job.name?.replace(/\.\w+(\.gz)?$/, "") || job.id;
  return download(`${jobPath(job.id)}/results`, query, `${stem}-${suffix}.${query.format}`);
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
  const withClicks = checkbox("clicks", "With each row's clicks");
  const downloads = FORMATS.map(([format, label], index) => {
    const run = () => {
      const { clicks } = valuesOf(withClicks);
      return save(job, clicks ? "clicks" : "short", { format, clicks });
    };
    return button(label, run, { icon: "download", kind: index === 0 ? "primary" : undefined });
  });
  const lead = "Your own columns and the short links, in your file's order.";
  return card(
    { title: "Download the result", lead, actions: [withClicks, h("div", "row", downloads)] },
    resultTable(job, SAMPLE_COLUMNS, { limit: SAMPLE_ROWS }, signal),
    job.total > SAMPLE_ROWS && h("p", "table-note", `The first ${SAMPLE_ROWS} of ${count(job.total)} rows.`),
  );
}

/**
 * @param {Api.Job} job
 * @param {AbortSignal} signal
 */
function failuresCard(job, signal) {
  const run = () => save(job, "failed", { format: "csv", status: "failed" });
  const actions = button("Download failed rows", run, { icon: "download" });
  const note = `The first ${FAILURES_SHOWN} of ${count(job.failed)}. The download has them all.`;
  return card(
    {
      title: "Failed rows",
      lead: "Correct these and upload them again. The header does not count as a row.",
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
  if (job.kind === "deleteCampaign") return null;
  return [resultCard(job, signal), job.failed > 0 && failuresCard(job, signal)];
}
