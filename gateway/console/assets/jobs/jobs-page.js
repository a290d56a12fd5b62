import { hasEnded, rowsDone } from "../api/jobs.js";
import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { card, moment, page, statusBadge, twoLines } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { uploadButton } from "../upload/upload-button.js";
import { jobName, KINDS, progressBar } from "./describe.js";

/** @param {Api.Job} job */
function summary(job) {
  const link = h("a", { href: address("jobs", job.id), class: "clip name" }, jobName(job));
  return twoLines(link, job.name && KINDS[job.kind]);
}

/** @param {Api.Job} job */
function statusCell(job) {
  if (job.status !== "running" || job.kind === "eraseRecipient") return statusBadge(job.status);
  return h("span", "gauge", progressBar(job), percent(rowsDone(job) / (job.total || 1)));
}

/** @type {Column<Api.Job>[]} */
const COLUMNS = [
  { label: "Job", kind: "main", cell: summary },
  { label: "Rows", kind: "number", cell: (job) => job.kind !== "eraseRecipient" && count(job.total) },
  {
    label: "Failed",
    kind: "number",
    cell: (job) => h("span", job.failed ? "alarm" : "muted", count(job.failed)),
  },
  { label: "Status", cell: statusCell },
  { label: "Started", cell: (job) => moment(job.createdAt) },
];

/** @param {Visit} visit */
export function jobsPage({ signal }) {
  const text = "Every file that you shorten, update or import is listed here with its results.";
  const list = pagedTable({
    path: "/jobs",
    query: () => ({ only: "bulk" }),
    columns: COLUMNS,
    id: (job) => job.id,
    empty: () => emptyState("layers", "No jobs yet", text),
    isChanging: (job) => !hasEnded(job),
    signal,
  });
  return page(
    { title: "Jobs", lead: "Files and their results.", actions: uploadButton() },
    card({}, list.element),
  );
}
