// From a picked file to a submitted job.

import { ApiError } from "../api/client.js";
import { submitJob } from "../api/jobs.js";
import { address, go } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { fileSize, percent } from "../lib/format.js";
import { linkInput, utmFields } from "../links/fields.js";
import { button } from "../ui/buttons.js";
import { disclosure, form, input, segments } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { card, cardBody, twoLines } from "../ui/layout.js";
import { campaignField, domainField } from "../ui/pickers.js";
import { readingCard } from "./reading.js";
import { hasRemedy } from "./remedies.js";

/** @type {import("../ui/forms.js").Choices} */
const MODES = [
  ["create", "New links"],
  ["update", "Update links"],
  ["import", "Import"],
];

/** @type {Record<string, string>} */
const MODE_HINTS = {
  create: "Each row gets a short link.",
  update: "Each row names one of your short links, and gives it a new destination or expiry.",
  import: "Reads another shortener's export, and keeps its keys and click counts.",
};

/**
 * @param {string | null} campaign
 * @param {AbortSignal} signal
 */
function defaultsCard(campaign, signal) {
  const expiry = linkInput("expiresAt", { type: "date" }, "At the end of that day. Empty for never.");
  const webhook = input("callbackUrl", "Webhook URL", { type: "url" }, "Is told when the job ends.");
  return card(
    { title: "Name the campaign", lead: "These apply to the rows that do not have their own." },
    cardBody(
      h("div", "fields", campaignField(signal, campaign), domainField(signal), expiry),
      disclosure("UTM parameters and webhook", h("div", "fields", utmFields(), webhook)),
    ),
  );
}

/**
 * @param {object} options
 * @param {import("./source.js").Source} options.source
 * @param {string | null} options.campaign
 * @param {() => void} options.onDiscard
 * @param {AbortSignal} options.signal
 */
export function jobForm({ source, campaign, onDiscard, signal }) {
  const { file } = source;
  const attempt = crypto.getRandomValues(new Uint32Array(4)).join("-");
  /** @type {string[]} */
  const tried = [];
  let mode = "create";

  const reading = readingCard(source, () => ({ mode }), signal);
  const defaults = defaultsCard(campaign, signal);
  const defaultsPlace = h("div", "loader", defaults);
  const modeHint = h("p", "muted", MODE_HINTS[mode]);
  const progress = h("div", "sending");

  /** @param {string} chosen */
  function setMode(chosen) {
    mode = chosen;
    fill(modeHint, MODE_HINTS[mode]);
    fill(defaultsPlace, mode !== "update" && defaults);
    reading.refresh();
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

  /** @param {Values} values */
  async function submit(values) {
    const problem = await reading.problem();
    if (problem) return reading.pointAt(problem);
    const query = { ...values, mode, name: file.name };
    const headers = { ...source.headers, "Idempotency-Key": idempotencyKey(query) };
    const askBeforeLeaving = (/** @type {Event} */ event) => event.preventDefault();
    addEventListener("beforeunload", askBeforeLeaving);
    try {
      const job = await submitJob({ file, query, headers, signal, onProgress });
      go(address("jobs", job.id));
    } catch (error) {
      if (!(error instanceof ApiError && hasRemedy(error))) throw error;
      reading.pointAt(error);
    } finally {
      removeEventListener("beforeunload", askBeforeLeaving);
      fill(progress);
    }
  }

  const picked = h(
    "div",
    "picked",
    h("span", "emblem", icon("file")),
    twoLines(h("strong", "clip", file.name), fileSize(file.size)),
    button("Change", onDiscard),
  );
  const modes = h("div", "row", segments("What to do", MODES, mode, setMode), modeHint);
  return form({ label: "Start the job", submit, beside: progress }, [
    card({}, cardBody(picked, modes)),
    reading.element,
    defaultsPlace,
  ]);
}
