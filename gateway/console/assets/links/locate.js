// Where a link is, in the API and in the console.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { withoutScheme } from "../lib/format.js";
import { copy, iconButton } from "../ui/buttons.js";

/** @typedef {Pick<Api.Link, "key" | "domain" | "shortUrl">} Located */

/** @param {{key: string}} link */
export const linkPath = ({ key }) => `/links/${encodeURIComponent(key)}`;

/** @param {Located} link */
export const linkAddress = ({ key, domain }) => address("links", key, { domain });

/**
 * @param {Pick<Api.RowResult, "key" | "shortUrl">} result
 * @returns {Located | null}
 */
export function linkOfResult({ key, shortUrl }) {
  return key && shortUrl ? { key, shortUrl, domain: new URL(shortUrl).host } : null;
}

/**
 * Leads to the link's page. Opening the short URL itself would count as a click.
 * @param {Located} link
 */
export function shortLink(link) {
  const anchor = h("a", { href: linkAddress(link), class: "clip name" }, withoutScheme(link.shortUrl));
  const copyButton = iconButton("copy", "Copy", () => copy(link.shortUrl));
  return h("span", "short-link", anchor, copyButton);
}
