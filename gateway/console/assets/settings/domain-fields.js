// A domain's settings as form fields, and back as the API's JSON.

import { h } from "../lib/dom.js";
import { disclosure, field, input } from "../ui/forms.js";

/** @type {Record<string, string>} */
const APP_FILES = { appleAppSiteAssociation: "iOS app file", assetLinks: "Android app file" };

/** @param {Partial<Api.Domain>} domain */
export function domainFields(domain = {}) {
  /**
   * @param {"rootUrl" | "notFoundUrl" | "endedUrl"} name
   * @param {string} label
   * @param {string} hint
   */
  const address = (name, label, hint) => input(name, label, { value: domain[name], inputmode: "url" }, hint);
  /**
   * @param {"appleAppSiteAssociation" | "assetLinks"} name
   * @param {string} hint
   */
  function appFile(name, hint) {
    const json = domain[name] ? JSON.stringify(domain[name], null, 2) : "";
    return field(APP_FILES[name] ?? name, h("textarea", { name, rows: 4, spellcheck: "false" }, json), hint);
  }
  return h(
    "div",
    "stack",
    address(
      "rootUrl",
      "Home page",
      "Where someone goes who visits the domain without a key. Empty for nowhere.",
    ),
    address("notFoundUrl", "Page for unknown links", "Empty for a plain “Link not found”."),
    address("endedUrl", "Page for ended links", "For links without a fallback. Empty for a plain notice."),
    input(
      "keyPrefix",
      "Key prefix",
      { value: domain.keyPrefix },
      "Goes before generated keys, such as ACME/.",
    ),
    disclosure(
      "Open links in your app",
      appFile("appleAppSiteAssociation", "Paste the file apple-app-site-association."),
      appFile("assetLinks", "Paste the file assetlinks.json."),
    ),
  );
}

/**
 * @param {string} name
 * @param {string} text
 * @returns {unknown}
 */
function valueOf(name, text) {
  if (!text.trim()) return null;
  try {
    return name in APP_FILES ? JSON.parse(text) : text;
  } catch (cause) {
    throw new Error(`The ${APP_FILES[name]} is not JSON. Paste the whole file.`, { cause });
  }
}

/**
 * @param {Values} before
 * @param {Values} after
 */
export function changedSettings(before, after) {
  const changed = Object.entries(after).filter(([name, text]) => text !== before[name]);
  return Object.fromEntries(changed.map(([name, text]) => [name, valueOf(name, text)]));
}
