import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { VISIT_COLUMNS } from "../clicks/visits.js";
import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, dateTime, plural } from "../lib/format.js";
import { money } from "../lib/money.js";
import { campaignLink, linkSummary } from "../links/link-table.js";
import { linkAddress } from "../links/locate.js";
import { backLink, card, clipped, moment, page, statusBadge } from "../ui/layout.js";
import { emptyState, loader } from "../ui/states.js";
import { growingTable } from "../ui/tables.js";
import { addConversionButton, eraseButton } from "./actions.js";
import { recipientPath } from "./locate.js";

/** The API gives no more of one recipient's visits than this. */
const MOST_VISITS = 10_000;

/** @type {Column<Api.Link>[]} */
const LINK_COLUMNS = [
  { label: "Link", kind: "main", cell: linkSummary },
  { label: "Campaign", cell: (link) => link.campaign && campaignLink(link.campaign) },
  { label: "Status", cell: (link) => statusBadge(link.status) },
  { label: "Created", cell: (link) => moment(link.createdAt) },
];

/** @type {Column<Api.Click>[]} */
const CLICK_COLUMNS = [
  { label: "Link", cell: (click) => h("a", { href: linkAddress(click), class: "clip name" }, click.key) },
  ...VISIT_COLUMNS,
];

/** @type {Column<Api.Conversion>[]} */
const CONVERSION_COLUMNS = [
  { label: "ID", kind: "main", cell: ({ id }) => h("span", { class: "clip name", title: id }, id) },
  { label: "Name", cell: ({ name }) => name && clipped(name) },
  { label: "Time", cell: ({ time }) => dateTime(time) },
  { label: "Credited to a click", cell: ({ click }) => (click ? "Yes" : "No") },
  {
    label: "Amount",
    kind: "number",
    cell: ({ amount, currency }) => amount != null && currency && money(amount, currency),
  },
];

/**
 * @template T
 * @param {{title: string, lead?: string}} heading
 * @param {Column<T>[]} columns
 * @param {T[]} items
 */
function listCard(heading, columns, items) {
  return card(heading, items.length > 0 ? growingTable(columns, items) : h("p", "table-note", "None"));
}

/** @param {Api.Recipient} recipient */
function lists({ links, clicks, conversions }) {
  if (links.length + clicks.length + conversions.length === 0) {
    const text = "No link or conversion has this recipient ID. Check its spelling.";
    return card({}, emptyState("search", "Nothing is known of this recipient", text));
  }
  const lead = clicks.length >= MOST_VISITS ? `Only the newest ${count(MOST_VISITS)}.` : undefined;
  return [
    listCard({ title: "Links" }, LINK_COLUMNS, links),
    listCard({ title: "Visits", lead }, CLICK_COLUMNS, [...clicks].reverse()),
    listCard({ title: "Conversions" }, CONVERSION_COLUMNS, [...conversions].reverse()),
  ];
}

/** @param {Visit} visit */
export function recipientPage({ id, signal }) {
  /**
   * @param {Api.Recipient} recipient
   * @param {AbortSignal} _signal
   * @param {() => unknown} reload
   */
  function render(recipient, _signal, reload) {
    const { ref, links, clicks, conversions } = recipient;
    const lead = [
      plural(links.length, "link"),
      plural(clicks.length, "visit"),
      plural(conversions.length, "conversion"),
    ];
    // Someone without links can still be in a job's failed rows, so they can be erased too.
    const actions = session.may("write") && [addConversionButton(ref, reload), eraseButton(ref)];
    return page({ title: ref, lead: lead.join(" · "), actions }, lists(recipient));
  }

  const view = loader(signal, (signal) => request("GET", recipientPath(id), { signal }), render);
  return [backLink(address("recipients"), "Recipients"), view.element];
}
