// From a picked file to a submitted job.

import { ApiError } from "../api/client.js";
import { submitJob } from "../api/jobs.js";
import { address, go } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { percent } from "../lib/format.js";
import { observable } from "../lib/observable.js";
import { form } from "../ui/forms.js";
import { focusOption, markOption } from "./controls.js";
import { jobDraft } from "./draft.js";
import { fileCard } from "./file-card.js";
import { linksCard, usePage } from "./links-card.js";
import { previewCard } from "./preview-card.js";
import { hasRemedy } from "./remedies.js";

/**
 * @param {object} options
 * @param {import("./source.js").Source} options.source
 * @param {import("./draft.js").Start} options.start
 * @param {() => void} options.onDiscard
 * @param {AbortSignal} options.signal
 */
export function jobForm({ source, start, onDiscard, signal }) {
  const { file } = source;
  const attempt = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {string[]} */
  const tried = [];

  const draft = jobDraft(start);
  /** @type {Upload} */
  const upload = { draft, file: observable(/** @type {Api.Preview | null} */ (null)), signal };
  upload.file.watch(() => draft.setIsResults(upload.file.get()?.isResults ?? false));
  const links = linksCard(upload);
  const preview = previewCard(upload, {
    source,
    mark: (option) => markOption(element, option),
    onNoUrls: askForPage,
  });
  const progress = h("div", "sending");

  function askForPage() {
    usePage(draft);
    const isBusyElsewhere = element.contains(document.activeElement);
    if (!isBusyElsewhere) focusOption(element, "to");
  }

  /**
   * Trying again with the same options after a lost answer gives the same job, not a second one.
   * @param {Api.Query} query
   */
  function idempotencyKey(query) {
    const options = JSON.stringify(query);
    if (!tried.includes(options)) tried.push(options);
    return `console-${attempt}-${tried.indexOf(options)}`;
  }

  /** @param {number} fraction */
  function onProgress(fraction) {
    const label = fraction < 1 ? `Uploading, ${percent(fraction)}. Stay on this page.` : "Checking the file…";
    fill(progress, h("progress", { value: fraction, "aria-label": "Upload" }), h("small", {}, label));
  }

  async function submit() {
    const query = { ...draft.options(), name: file.name };
    const problem = await preview.problem();
    if (!element.reportValidity()) return;
    if (problem) return preview.pointAt(problem);
    const headers = { ...source.headers, "Idempotency-Key": idempotencyKey(query) };
    const askBeforeLeaving = (/** @type {Event} */ event) => event.preventDefault();
    addEventListener("beforeunload", askBeforeLeaving);
    try {
      const job = await submitJob({ file, query, headers, signal, onProgress });
      go(address("jobs", job.id));
    } catch (error) {
      if (!(error instanceof ApiError && hasRemedy(error))) throw error;
      preview.pointAt(error);
    } finally {
      removeEventListener("beforeunload", askBeforeLeaving);
      fill(progress);
    }
  }

  const cards = [fileCard(upload, file, onDiscard), links, preview.element];
  const element = form({ label: "Start the job", submit, beside: progress }, cards);
  return element;
}
