import { request } from "../api/client.js";
import { followJob, hasEnded, jobPath, rowsDone } from "../api/jobs.js";
import { session } from "../api/session.js";
import { address, go } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { count, dateTime, duration, plural } from "../lib/format.js";
import { button, linkButton } from "../ui/buttons.js";
import { confirmDialog } from "../ui/dialogs.js";
import { backLink, card, cardBody, facts, figure, page, statusBadge } from "../ui/layout.js";
import { loader, notice } from "../ui/states.js";
import { isRemoval, jobName, KINDS, progressBar } from "./describe.js";
import { erasureHeadline, erasureNote } from "./erasure.js";
import { columnFacts, optionFacts, warningNotices } from "./report.js";
import { results } from "./results.js";

/** @param {Api.Job} job */
function headline(job) {
  if (job.kind === "eraseRecipient") return erasureHeadline(job);
  if (!job.finishedAt) return `${count(rowsDone(job))} of ${plural(job.total, "row")}`;
  const seconds = (Date.parse(job.finishedAt) - Date.parse(job.createdAt)) / 1000;
  return `${plural(job.total - job.canceled, "row")} in ${duration(seconds)}`;
}

/** @param {Api.Job} job */
function counts(job) {
  // An erasure has counted nothing until it is complete.
  if (job.kind === "eraseRecipient")
    return job.status === "completed" && h("div", "figures", figure("Links deleted", count(job.updated)));
  const changed = { update: "Updated", deleteCampaign: "Deleted" }[/** @type {string} */ (job.kind)];
  const linkCounts = [figure("Created", count(job.created)), figure("Already there", count(job.existing))];
  return h(
    "div",
    "figures",
    changed ? figure(changed, count(job.updated)) : linkCounts,
    job.kind === "update" && figure("Unchanged", count(job.unchanged)),
    figure("Failed", h("span", job.failed ? "alarm" : "", count(job.failed))),
    job.canceled > 0 && figure("Canceled", count(job.canceled)),
  );
}

/**
 * @param {Api.Job} job
 * @param {import("../api/client.js").ApiError} [outage]
 */
function progress(job, outage) {
  const note = !hasEnded(job) && h("small", {}, "The job goes on if you leave this page.");
  const cause = outage?.code === "upgrading" ? "is being upgraded" : "does not answer";
  return [
    cardBody(
      outage && notice("warning", `The server ${cause}. This page keeps trying.`),
      h("div", "row", statusBadge(job.status), h("strong", {}, headline(job)), note),
      job.kind === "eraseRecipient" ? h("p", "muted", erasureNote(job)) : !hasEnded(job) && progressBar(job),
      warningNotices(job.warnings),
    ),
    counts(job),
  ];
}

/** @param {Api.Job} job */
function details(job) {
  const { id, callback } = job;
  const options = optionFacts(job);
  const webhook = callback && [
    statusBadge(callback.state),
    h("div", {}, callback.url),
    h("small", {}, callback.lastError),
  ];
  return [
    options.length > 0 && card({ title: "Options" }, facts(options)),
    card(
      { title: "Details" },
      facts([...columnFacts(job), ["Webhook", webhook], ["Job ID", h("code", {}, id)]]),
    ),
  ];
}

/** @param {Api.Job} job */
function cancelButton(job) {
  const ask = () =>
    confirmDialog({
      title: "Stop this job?",
      text: "Rows that have not been started are left out. What is done already stays.",
      label: "Stop job",
      submit: () => request("POST", `${jobPath(job.id)}/cancel`),
      done() {},
    });
  return !isRemoval(job) && button("Stop", ask, { icon: "close" });
}

/** @param {Api.Job} job */
function eraseButton(job) {
  const ask = () =>
    confirmDialog({
      title: "Erase this job?",
      text: isRemoval(job)
        ? "The job leaves the list for good. What it deleted stays deleted."
        : "The uploaded rows and their results are erased for good. The links keep working.",
      label: "Erase job",
      submit: () => request("DELETE", jobPath(job.id)),
      done: () => go(address("jobs")),
    });
  return button("Erase", ask, { icon: "trash" });
}

/** @param {Api.Job} job */
function correctButton(job) {
  const href = address("upload", "", { like: job.id });
  return job.options && linkButton("Send corrected file", href, { icon: "upload" });
}

/** @param {Visit} visit */
export function jobPage({ id, signal }) {
  /**
   * @param {Api.Job} job
   * @param {AbortSignal} signal
   * @param {() => unknown} reload
   */
  function render(job, signal, reload) {
    const ended = hasEnded(job);
    const live = card({}, progress(job));
    // Whether the job ends or following it fails, a reload shows how things stand.
    const settle = () => signal.aborted || reload();
    if (!ended)
      followJob(job, signal, (now, outage) => fill(live, progress(now, outage))).then(settle, settle);
    const actions =
      session.may("write") && (ended ? [correctButton(job), eraseButton(job)] : cancelButton(job));
    const lead = `${KINDS[job.kind]} · ${dateTime(job.createdAt)}`;
    return page({ title: jobName(job), lead, actions }, live, ended && results(job, signal), details(job));
  }

  const view = loader(signal, (signal) => request("GET", jobPath(id), { signal }), render);
  return [backLink(address("jobs"), "Jobs"), view.element];
}
