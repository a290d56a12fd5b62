import { request } from "../api/client.js";
import { historyCard } from "../audit/history.js";
import { visitsCard } from "../clicks/visits.js";
import { address, go } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, dateTime, withoutScheme } from "../lib/format.js";
import { recipientLink } from "../recipients/locate.js";
import { statsPanel } from "../stats/panel.js";
import { button, copy } from "../ui/buttons.js";
import { backLink, badges, card, facts, page } from "../ui/layout.js";
import { loader } from "../ui/states.js";
import { linkActions } from "./actions.js";
import { fieldLabel, UTM } from "./fields.js";
import { campaignLink } from "./link-table.js";
import { linkPath } from "./locate.js";
import { rulesCard } from "./rules.js";
import { linkStatus } from "./status.js";

/** @param {Api.Link} link */
function settings(link) {
  const limit = link.maxClicks && `${count(link.maxClicks)}, of which ${count(link.clicksLeft ?? 0)} left`;
  /** @type {[string, Child][]} */
  const entries = [
    ["title", link.title],
    ["campaign", link.campaign && campaignLink(link.campaign)],
    ["ref", link.ref && recipientLink(link.ref)],
    ["label", link.label],
    ["aliases", link.aliases.length > 0 && link.aliases.map((alias) => h("div", {}, withoutScheme(alias)))],
    ["tags", link.tags.length > 0 && badges(link.tags)],
    ["created", dateTime(link.createdAt)],
    ["updatedAt", link.updatedAt !== link.createdAt && dateTime(link.updatedAt)],
    ["notBefore", link.notBefore && dateTime(link.notBefore)],
    ["expiresAt", link.expiresAt && dateTime(link.expiresAt)],
    ["maxClicks", limit || null],
    ["password", link.protected && "Required"],
    ["confirm", link.confirm && "Visitors press a button"],
    ["fallbackUrl", link.fallbackUrl],
    ["redirect", `${link.redirectStatus}${link.forwardQuery ? ", with the visitor's query" : ""}`],
    ...UTM.map((name) => /** @type {[string, Child]} */ ([name, link[name]])),
  ];
  return card({}, facts(entries.map(([name, value]) => [fieldLabel(name), value])));
}

/** @param {Visit} visit */
export function linkPage({ id, query: search, signal }) {
  const path = linkPath({ key: id });
  const query = { domain: search.get("domain") };

  /**
   * @param {Api.Link} link
   * @param {AbortSignal} signal
   * @param {() => unknown} reload
   */
  function render(link, signal, reload) {
    const listeners = { changed: reload, deleted: () => go(address("links")) };
    const actions = [
      button("Copy", () => copy(link.shortUrl), { icon: "copy", kind: "primary" }),
      linkActions(link, listeners).map(([icon, label, run]) => button(label, run, { icon })),
    ];
    const destination = { href: link.longUrl, target: "_blank", rel: "noreferrer", title: link.longUrl };
    const lead = h("a", { ...destination, class: "clip" }, link.longUrl);
    return page(
      { title: withoutScheme(link.shortUrl), status: linkStatus(link), lead, actions },
      settings(link),
      link.rules.length > 0 && rulesCard(link.rules),
      statsPanel({ path: `${path}/stats`, query, signal }),
      visitsCard(link, signal),
      historyCard(link, signal),
    );
  }

  const view = loader(signal, (signal) => request("GET", path, { query, signal }), render);
  return [backLink(address("links"), "Links"), view.element];
}
