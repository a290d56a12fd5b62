import { session } from "../api/session.js";
import { address, replaceAddress } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { iconButton } from "../ui/buttons.js";
import { field, onTypingPause, valuesOf } from "../ui/forms.js";
import { card, forbiddenPage, page } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { serverView } from "../workspaces/server-view.js";
import { actionOptions } from "./actions.js";
import { entryColumns } from "./entries.js";

const TITLE = "Audit trail";

/**
 * @param {Visit} visit
 * @param {() => void} onChange
 */
function filterFields({ query, signal }, onChange) {
  /** @type {(name: string, placeholder: string) => HTMLElement} */
  function searchBox(name, placeholder) {
    const box = h("input", { type: "search", name, value: query.get(name), placeholder });
    onTypingPause(box, signal, onChange);
    return box;
  }
  const action = h(
    "select",
    { name: "action", onchange: onChange },
    actionOptions(query.get("action") ?? ""),
  );
  return h(
    "div",
    "fields padded",
    field("Who", searchBox("actor", "An address, or a key's name")),
    field("Action", action),
    field("Subject", searchBox("subject", "A short link, a name or an ID")),
  );
}

/** @param {Visit} visit */
export function auditPage(visit) {
  if (!session.has("admin")) return forbiddenPage(TITLE, "Reading the audit trail needs admin access.");
  const { isServer, viewSwitch } = serverView("audit", visit.query, "The server's own");
  const filters = filterFields(visit, () => {
    replaceAddress(address("audit", "", { view: isServer ? "server" : null, ...valuesOf(filters) }));
    list.reload();
  });
  const empty = () =>
    Object.values(valuesOf(filters)).some(Boolean)
      ? emptyState("search", "No entries match", "Try fewer filters.")
      : emptyState("clock", "No entries yet", "Changes, exports and sign-ins are listed here.");
  const list = pagedTable({
    path: "/audit",
    query: () => ({ ...valuesOf(filters), server: isServer }),
    columns: entryColumns(),
    empty,
    signal: visit.signal,
  });
  const lead = isServer
    ? "What belongs to no workspace: operators, workspaces, backups and the blocklist."
    : `Who did what in ${session.me().workspace}, newest first.`;
  const actions = [viewSwitch, iconButton("refresh", "Refresh", list.reload)];
  return page({ title: TITLE, lead, actions }, card({}, filters, list.element));
}
