// Single visits, in plain words.

import { h } from "../lib/dom.js";
import { exactTime, sentence } from "../lib/format.js";
import { linkPath } from "../links/locate.js";
import { countryName } from "../stats/breakdown.js";
import { iconButton } from "../ui/buttons.js";
import { card, clipped } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";

/** @type {Record<Api.Click["outcome"], string>} */
const OUTCOMES = {
  redirected: "Redirected",
  fallback: "Sent to the fallback URL",
  expired: "Refused: expired",
  paused: "Refused: paused",
  used_up: "Refused: click limit reached",
  scheduled: "Refused: not started yet",
  blocked: "Refused: blocked",
  deleted: "Refused: deleted",
  domain_removed: "Refused: domain removed",
  withheld: "Destination not shown",
  confirmation_asked: "Asked to confirm",
  password_asked: "Asked for the password",
  wrong_password: "Wrong password",
};

/** @type {Column<Api.Click>[]} */
export const VISIT_COLUMNS = [
  { label: "Time", cell: ({ time }) => h("time", { datetime: time }, exactTime(time)) },
  { label: "Outcome", cell: ({ outcome }) => OUTCOMES[outcome] },
  { label: "Visitor", cell: ({ bot }) => (bot ? h("span", "badge", "Bot") : "Person") },
  { label: "Variant", cell: ({ variant }) => variant && clipped(variant) },
  { label: "Country", cell: ({ country }) => country && countryName(country) },
  { label: "Device", cell: ({ device }) => device && sentence(device) },
  { label: "Browser", cell: ({ browser }) => browser },
  { label: "Referrer", cell: ({ referrer }) => referrer && clipped(referrer) },
];

/**
 * @param {Api.Link} link
 * @param {AbortSignal} signal
 */
export function visitsCard(link, signal) {
  const list = pagedTable({
    path: `${linkPath(link)}/clicks`,
    query: () => ({ domain: link.domain }),
    columns: VISIT_COLUMNS,
    id: ({ id }) => id,
    empty: () =>
      emptyState("chart", "No visits to list", "A visit shows here a few seconds after it happens."),
    signal,
  });
  const lead = "All that are kept, newest first. Only a person who was redirected counts as a click.";
  const actions = iconButton("refresh", "Refresh the visits", list.reload);
  return card({ title: "Visits", lead, actions }, list.element);
}
