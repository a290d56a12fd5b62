import { request } from "../api/client.js";
import { address, go } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, dateTime, percent, withoutScheme } from "../lib/format.js";
import { statsPanel } from "../stats/panel.js";
import { button, copy } from "../ui/buttons.js";
import { backLink, badges, card, facts, page } from "../ui/layout.js";
import { loader } from "../ui/states.js";
import { table } from "../ui/tables.js";
import { linkActions } from "./actions.js";
import { fieldLabel, UTM } from "./fields.js";
import { campaignLink } from "./link-table.js";
import { linkPath } from "./locate.js";

/** @param {Api.Link} link */
function settings(link) {
  const limit = link.maxClicks && `${count(link.maxClicks)}, of which ${count(link.clicksLeft ?? 0)} left`;
  /** @type {[string, Child][]} */
  const entries = [
    ["title", link.title],
    ["campaign", link.campaign && campaignLink(link.campaign)],
    ["ref", link.ref],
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

/** @param {Api.Rule[]} rules */
function rulesCard(rules) {
  /** @param {Api.Rule} rule */
  function conditions({ device, country, language }) {
    const given = Object.entries({ device, country, language }).filter(([, value]) => value);
    return given.length ? badges(given.map(([name, value]) => `${name}: ${value}`)) : "Everyone";
  }
  /** @param {Api.Rule} rule */
  function targets({ longUrl, split }) {
    if (longUrl || !split) return longUrl;
    const total = split.reduce((sum, side) => sum + side.weight, 0);
    return split.map((side) => h("div", {}, `${percent(side.weight / total)} to ${side.longUrl}`));
  }
  /** @type {Column<Api.Rule>[]} */
  const columns = [
    { label: "Visitors", cell: conditions },
    { label: "Go to", kind: "wrap", cell: targets },
  ];
  return card(
    { title: "Rules", lead: "Tried in order. They are set by a file's job, or through the API." },
    table(columns, rules),
  );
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
      { title: withoutScheme(link.shortUrl), status: link.status, lead, actions },
      settings(link),
      link.rules.length > 0 && rulesCard(link.rules),
      statsPanel({ path: `${path}/stats`, query, signal }),
    );
  }

  const view = loader(signal, (signal) => request("GET", path, { query, signal }), render);
  return [backLink(address("links"), "Links"), view.element];
}
