// Who made and changed one link.

import { linkPath } from "../links/locate.js";
import { card } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { entryColumns } from "./entries.js";

/**
 * @param {Api.Link} link
 * @param {AbortSignal} signal
 */
export function historyCard(link, signal) {
  const list = pagedTable({
    path: `${linkPath(link)}/history`,
    query: () => ({ domain: link.domain }),
    columns: entryColumns(link.shortUrl),
    empty: () => emptyState("clock", "No history to list", "The audit trail has no entry about this link."),
    signal,
  });
  return card({ title: "History", lead: "Who made and changed this link, newest first." }, list.element);
}
