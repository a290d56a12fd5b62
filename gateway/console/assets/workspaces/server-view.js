// Pages that an operator can see for one workspace, or for the whole server.

import { session } from "../api/session.js";
import { address, go } from "../lib/address.js";
import { segments } from "../ui/forms.js";

/**
 * @param {string} section
 * @param {URLSearchParams} query
 * @param {string} [serverLabel]
 */
export function serverView(section, query, serverLabel = "Whole server") {
  const { operator } = session.me();
  const isServer = operator && query.get("view") === "server";
  /** @type {import("../ui/forms.js").Choices} */
  const choices = [
    ["", "This workspace"],
    ["server", serverLabel],
  ];
  const show = (/** @type {string} */ view) => go(address(section, "", { view }));
  return { isServer, viewSwitch: operator && segments("View", choices, isServer ? "server" : "", show) };
}
