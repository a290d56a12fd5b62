// How a recipient's erasure stands. The job does not know whose it was once it has ended.

import { hasEnded } from "../api/jobs.js";
import { plural } from "../lib/format.js";

/** @param {Api.Job} job */
export function erasureHeadline(job) {
  if (!hasEnded(job)) return "Erasing the recipient";
  if (job.status !== "completed") return "The erasure did not finish";
  return `The recipient is erased, and ${plural(job.updated, "link")} ${job.updated === 1 ? "was" : "were"} deleted`;
}

/** @param {Api.Job} job */
export function erasureNote(job) {
  if (!hasEnded(job)) return "It first waits for the jobs that were started before it. It cannot be stopped.";
  if (job.status !== "completed") return "Some of their data may be left. Erase the recipient again.";
  return "Their rows in jobs are blank. The links' keys, anonymous clicks, totals and earlier backups stay.";
}
