// An entry's values before and after, for people to read.

import { h } from "../lib/dom.js";
import { dateTime } from "../lib/format.js";
import { fieldLabel } from "../links/fields.js";
import { disclosure } from "../ui/forms.js";

/** More than these, of something new or removed, would bury the entries around it. */
const MOST_UNFOLDED = 3;

/** @type {Record<string, string>} */
const LABELS = {
  id: "ID",
  url: "URL",
  rootUrl: "Home page",
  notFoundUrl: "Page for unknown links",
  endedUrl: "Page for ended links",
  scopes: "Access",
  protected: "Needs a password",
  method: "Signed in with",
};

/**
 * @param {string} name
 * @param {unknown} value
 * @returns {string}
 */
function inWords(name, value) {
  if (value == null || value === "") return "none";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map((item) => inWords(name, item)).join(", ") || "none";
  if (typeof value === "object") return JSON.stringify(value);
  const text = String(value);
  const isTime = (name.endsWith("At") || name === "notBefore") && !Number.isNaN(Date.parse(text));
  return isTime ? dateTime(text) : text;
}

/** @param {Api.AuditEntry} entry */
export function changedValues(entry) {
  /** @type {{before: Record<string, unknown> | null, after: Record<string, unknown> | null}} */
  const { before, after } = entry;
  const isEdit = before !== null && after !== null;
  const values = { ...before, ...after };

  /** @param {string} name */
  function line(name) {
    const shown = isEdit
      ? [h("del", {}, inWords(name, before[name])), " → ", h("ins", {}, inWords(name, after[name]))]
      : inWords(name, values[name]);
    return h("div", {}, h("dt", {}, `${LABELS[name] ?? fieldLabel(name)}:`), " ", h("dd", {}, shown));
  }

  const names = Object.keys(values);
  if (names.length === 0) return null;
  const list = h("dl", "changes", names.map(line));
  if (isEdit || names.length <= MOST_UNFOLDED) return list;
  return disclosure(before ? "As it was" : "Details", list);
}
