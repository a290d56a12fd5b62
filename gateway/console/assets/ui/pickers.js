// Fields whose choices come from the server. They work without them, too.

import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h, uniqueId } from "../lib/dom.js";
import { field, input, options } from "./forms.js";

/**
 * @template T
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<T[]>}
 */
function choices(path, signal) {
  const list = request("GET", path, { query: { limit: 200 }, signal });
  return list.then(({ items }) => items).catch(() => []);
}

/** @param {AbortSignal} signal */
export function campaignField(signal) {
  const known = h("datalist", { id: uniqueId() });
  choices("/campaigns", signal).then((/** @type {Api.Campaign[]} */ campaigns) =>
    known.append(...campaigns.map(({ name }) => h("option", { value: name }))),
  );
  const hint = "Pick one, or type a new name.";
  const element = input("campaign", "Campaign", { list: known.id }, hint);
  element.append(known);
  return element;
}

/** @param {AbortSignal} signal */
export function domainField(signal) {
  const control = h("select", { name: "domain" }, options([["", "The default domain"]]));
  const { workspace } = session.me();
  choices("/domains", signal).then((/** @type {Api.Domain[]} */ domains) => {
    const listed = [...control.options].map((option) => option.value);
    // An operator is sent every workspace's.
    const own = domains.filter((domain) => domain.workspace === workspace);
    const others = own.filter((domain) => !domain.default && !listed.includes(domain.name));
    control.append(...options(others.map(({ name }) => [name, name])));
  });
  return field("Short domain", control);
}
