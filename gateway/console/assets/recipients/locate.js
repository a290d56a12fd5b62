// Where a recipient is, in the API and in the console.

import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";

/** @param {string} ref */
export const recipientPath = (ref) => `/recipients/${encodeURIComponent(ref)}`;

/** @param {string} ref */
export const recipientLink = (ref) =>
  h("a", { href: address("recipients", ref), class: "clip", title: ref }, ref);
