// Starting from the options of an earlier job.

import { request } from "../api/client.js";
import { jobName } from "../jobs/describe.js";
import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { dateTime } from "../lib/format.js";
import { formDialog } from "../ui/dialogs.js";
import { select } from "../ui/forms.js";
import { notice } from "../ui/states.js";

const JOBS_OFFERED = 200;

/** @param {Api.Job} job */
export function likeNotice(job) {
  const link = h("a", { href: address("jobs", job.id) }, jobName(job));
  if (!job.options) return notice("warning", "The job ", link, " kept no options, so choose them again.");
  return notice("info", "This file starts with the options of ", link, ". You can change any of them.");
}

/** @param {Upload} upload */
export async function askForEarlierJob({ draft, signal }) {
  /** @type {Api.List<Api.Job>} */
  const { items } = await request("GET", "/jobs", { query: { only: "bulk", limit: JOBS_OFFERED }, signal });
  const jobs = items.filter((job) => job.options);
  if (jobs.length === 0) throw new Error("There is no earlier job to take options from.");
  formDialog(
    {
      title: "Use an earlier job's options",
      label: "Use its options",
      submit: async ({ id }) => jobs.find((job) => job.id === id),
      done: (job) => job && draft.startFrom(job),
    },
    select(
      "id",
      "Job",
      jobs.map((job) => [job.id, `${jobName(job)} · ${dateTime(job.createdAt)}`]),
    ),
    h("p", "muted", "They replace what you have chosen on this page."),
  );
}
