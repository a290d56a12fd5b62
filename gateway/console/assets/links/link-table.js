// Links, with a search box.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { address } from "../lib/address.js";
import { recipientLink } from "../recipients/locate.js";
import { iconButton } from "../ui/buttons.js";
import { onTypingPause } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { card, clipped, moment, statusBadge, twoLines } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { uploadButton } from "../upload/upload-button.js";
import { linkActions } from "./actions.js";
import { shortLink } from "./locate.js";
import { linkStatus } from "./status.js";

/** @param {string} name */
export const campaignLink = (name) => h("a", { href: address("campaigns", name), class: "clip" }, name);

/** @param {Api.Link} link */
export function linkSummary(link) {
  return twoLines(
    shortLink(link),
    clipped([link.label, link.title, link.longUrl].filter(Boolean).join(" · ")),
  );
}

/**
 * @param {object} options
 * @param {string} [options.campaign]
 * @param {string} [options.search]
 * @param {(search: string) => void} [options.onSearch]
 * @param {AbortSignal} options.signal
 */
export function linkTable({ campaign, search = "", onSearch, signal }) {
  /** @param {Api.Link} link */
  function actions(link) {
    const all = linkActions(link, { changed: list.update, deleted: list.remove });
    return all.map((action) => iconButton(...action));
  }

  /** @type {Column<Api.Link>[]} */
  const campaignColumn = [
    { label: "Campaign", cell: (link) => link.campaign && campaignLink(link.campaign) },
  ];
  /** @type {Column<Api.Link>[]} */
  const columns = [
    { label: "Link", kind: "main", cell: linkSummary },
    { label: "Recipient ID", cell: (link) => link.ref && recipientLink(link.ref) },
    ...(campaign ? [] : campaignColumn),
    // A campaign's page has a period, which this count does not follow.
    {
      label: campaign ? "All-time clicks" : "Clicks",
      kind: "number",
      cell: (link) => count(link.clicks ?? 0),
    },
    { label: "Status", cell: (link) => statusBadge(linkStatus(link)) },
    { label: "Created", cell: (link) => moment(link.createdAt) },
    { label: "Actions", kind: "actions", cell: actions },
  ];
  const empty = () =>
    search
      ? emptyState(
          "search",
          "No links match",
          `Nothing has “${search}” in its key, destination, title, ID or tags.`,
        )
      : emptyState(
          "link",
          "No links yet",
          "Shorten one on the overview, or a whole file.",
          uploadButton(campaign),
        );
  const list = pagedTable({
    path: "/links",
    query: () => ({ q: search, campaign, clicks: true }),
    id: (link) => link.shortUrl,
    columns,
    empty,
    signal,
  });

  const placeholder = "Search by destination, title, recipient or tag, or paste a short link";
  const box = h("input", { type: "search", value: search, placeholder, "aria-label": "Search links" });
  onTypingPause(box, signal, () => {
    search = box.value.trim();
    onSearch?.(search);
    list.reload();
  });
  return card({}, h("div", "search", icon("search"), box), list.element);
}
