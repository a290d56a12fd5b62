// Words for a job.

import { rowsDone } from "../api/jobs.js";
import { h } from "../lib/dom.js";

/** @type {Record<Api.Job["kind"], string>} */
export const KINDS = {
  single: "One link",
  create: "New links",
  update: "Update",
  import: "Import",
  deleteCampaign: "Campaign deletion",
  eraseRecipient: "Recipient erasure",
};

/**
 * Such a job has no file and no results, and cannot be stopped.
 * @param {Api.Job} job
 */
export const isRemoval = ({ kind }) => kind === "deleteCampaign" || kind === "eraseRecipient";

/** @param {Api.Job} job */
export const jobName = (job) => job.name ?? KINDS[job.kind];

/** @param {Api.Job} job */
export const progressBar = (job) =>
  h("progress", { value: rowsDone(job), max: job.total || 1, "aria-label": "Rows done" });
