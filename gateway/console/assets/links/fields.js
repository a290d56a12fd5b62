// A link's settings as form fields, and back as the API's JSON.

import { h } from "../lib/dom.js";
import { fromLocalInput, toLocalInput } from "../lib/format.js";
import { checkbox, input, select } from "../ui/forms.js";

/** @type {Record<string, string>} */
const LABELS = {
  longUrl: "Destination",
  key: "Custom key",
  domain: "Short domain",
  ref: "Recipient ID",
  expiresAt: "Expires",
  notBefore: "Starts",
  maxClicks: "Click limit",
  fallbackUrl: "Fallback URL",
  shortUrl: "Short link",
  customUrl: "Custom link",
  aliases: "Also answers as",
  updatedAt: "Last edited",
  confirm: "Confirmation",
};

/**
 * What people call one of the API's fields.
 * @param {string} name
 */
export function fieldLabel(name) {
  const words = name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^utm/, "UTM");
  return LABELS[name] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

export const UTM = /** @type {const} */ (["utmSource", "utmMedium", "utmCampaign", "utmTerm", "utmContent"]);

/**
 * @param {string} name
 * @param {Attributes} [attributes]
 * @param {string} [hint]
 */
export const linkInput = (name, attributes, hint) => input(name, fieldLabel(name), attributes, hint);

/** @param {Partial<Api.Link>} link */
export const utmFields = (link = {}) => UTM.map((name) => linkInput(name, { value: link[name] }));

export const LIMIT_HINT =
  "A mail scanner can use up a click. To prevent that, have visitors press a button, below.";

export const confirmField = (checked = false) =>
  checkbox("confirm", "Have visitors press a button to go on, so that mail scanners do not count", checked);

/** @param {Partial<Api.Link>} link */
export function basicFields(link = {}) {
  return [
    linkInput("title", { value: link.title }),
    linkInput("tags", { value: link.tags?.join(", ") }, "With commas between them."),
    linkInput("ref", { value: link.ref }, "Your own ID for whoever gets this link."),
    linkInput("expiresAt", { type: "datetime-local", value: toLocalInput(link.expiresAt) }),
  ];
}

/** @param {Partial<Api.Link>} link */
export function advancedFields(link = {}) {
  /** @type {import("../ui/forms.js").Choices} */
  const statuses = [
    ["302", "Temporary (302)"],
    ["307", "Temporary (307)"],
    ["301", "Permanent (301)"],
    ["308", "Permanent (308)"],
  ];
  const passwordHint = link.protected ? "Leave it empty to keep the current one." : "Visitors must enter it.";
  return [
    h(
      "div",
      "fields",
      linkInput("notBefore", { type: "datetime-local", value: toLocalInput(link.notBefore) }),
      linkInput("maxClicks", { type: "number", min: 1, value: link.maxClicks }, LIMIT_HINT),
      linkInput("fallbackUrl", { value: link.fallbackUrl }, "For when it is expired, paused or used up."),
      linkInput("password", { type: "password", autocomplete: "new-password" }, passwordHint),
      utmFields(link),
      select("redirectStatus", "Redirect", statuses, String(link.redirectStatus)),
    ),
    checkbox("forwardQuery", "Pass the visitor's query parameters on to the destination", link.forwardQuery),
    confirmField(link.confirm),
    link.protected && checkbox("removePassword", "Remove the password"),
  ];
}

/** @type {Record<string, (text: string) => unknown>} */
const PARSERS = {
  tags: (text) => text.split(",").flatMap((tag) => tag.trim() || []),
  expiresAt: fromLocalInput,
  notBefore: fromLocalInput,
  maxClicks: (text) => (text ? Number(text) : null),
  redirectStatus: Number,
  forwardQuery: Boolean,
  confirm: Boolean,
};

/**
 * Only what the user changed, so that an edit neither rounds a time nor undoes someone else's change.
 * @param {Values} before
 * @param {Values} after
 */
export function changedFields(before, { removePassword, ...after }) {
  const changed = Object.entries(after).filter(([name, text]) => text !== before[name]);
  const parsed = changed.map(([name, text]) => [name, PARSERS[name] ? PARSERS[name](text) : text || null]);
  return { ...(removePassword && { password: null }), ...Object.fromEntries(parsed) };
}
