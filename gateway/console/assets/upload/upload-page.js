import { request } from "../api/client.js";
import { jobPath } from "../api/jobs.js";
import { session } from "../api/session.js";
import { fill, h } from "../lib/dom.js";
import { latestOnly, messageOf } from "../lib/tasks.js";
import { loopbackNotice } from "../links/loopback.js";
import { forbiddenPage, page } from "../ui/layout.js";
import { loader, notice } from "../ui/states.js";
import { dropZone } from "./drop-zone.js";
import { likeNotice } from "./earlier-job.js";
import { jobForm } from "./job-form.js";
import { openSource } from "./source.js";

const TITLE = "Shorten a file";
const STEPS = [
  [
    "Bring your list",
    "One row for each recipient, as your CRM exports it. It needs no URLs, and every column comes back.",
  ],
  ["Say where the links lead", "To one page for everyone, or to a column's URLs. Add a message if you like."],
  ["See who clicked", "Download the same rows with their short links, and later with their clicks."],
];

/**
 * @param {import("./draft.js").Start} start
 * @param {AbortSignal} signal
 */
function uploader(start, signal) {
  const body = h("div", "stack");
  const nextSignal = latestOnly(signal);

  /** @param {string} [refusal] */
  function ask(refusal) {
    nextSignal();
    const steps = STEPS.map(([title, text]) => h("li", {}, h("strong", {}, title), h("p", "muted", text)));
    const about = start.like ? likeNotice(start.like) : h("ol", "steps", steps);
    fill(body, refusal && notice("error", refusal), dropZone(take), about);
  }

  /** @param {File[]} files */
  function take([file, ...others]) {
    if (!file) return;
    if (others.length > 0) return ask("Drop one file at a time.");
    try {
      const source = openSource(file);
      fill(body, jobForm({ source, start, onDiscard: () => ask(), signal: nextSignal() }));
    } catch (error) {
      ask(messageOf(error));
    }
  }

  ask();
  return body;
}

/** @param {Visit} visit */
export function uploadPage({ query, signal }) {
  if (!session.may("write")) {
    return forbiddenPage(TITLE, "Making links needs write access, on a server that takes changes.");
  }
  const [like, campaign] = [query.get("like"), query.get("campaign")];
  const body = like
    ? loader(
        signal,
        (signal) => request("GET", jobPath(like), { signal }),
        (job) => uploader({ like: job, campaign }, signal),
      ).element
    : uploader({ like: null, campaign }, signal);
  return page(
    { title: TITLE, lead: "Turn a spreadsheet into short links, from ten rows to millions." },
    loopbackNotice(),
    body,
  );
}
