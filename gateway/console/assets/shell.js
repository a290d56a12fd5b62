// The console's navigation.

import { session } from "./api/session.js";
import { address } from "./lib/address.js";
import { h } from "./lib/dom.js";
import { iconButton } from "./ui/buttons.js";
import { frame } from "./ui/frame.js";
import { icon } from "./ui/icons.js";

export function shell() {
  /**
   * @param {string} section
   * @param {import("./ui/icons.js").IconName} symbol
   * @param {string} label
   */
  const item = (section, symbol, label) => h("a", { href: address(section) }, icon(symbol), label);
  const { workspace, operator, scopes } = session.me();
  const navigation = h(
    "nav",
    { "aria-label": "Main" },
    item("", "chart", "Overview"),
    item("upload", "upload", "Shorten a file"),
    item("links", "link", "Links"),
    item("campaigns", "flag", "Campaigns"),
    item("reports", "table", "Reports"),
    item("recipients", "person", "Recipients"),
    item("jobs", "layers", "Jobs"),
    h("p", "nav-heading", "Settings"),
    item("domains", "globe", "Domains"),
    session.has("admin") && [item("keys", "key", "API keys"), item("webhooks", "bolt", "Webhooks")],
    h("a", { href: "/api/docs", target: "_blank" }, icon("code"), "API reference"),
  );
  const account = h(
    "div",
    "account",
    h("strong", "clip", workspace),
    h("small", {}, operator ? "operator" : `${scopes.at(-1)} access`),
  );
  const signOut = iconButton("exit", "Sign out", () => session.end());

  /** @param {string} section */
  function select(section) {
    for (const link of navigation.querySelectorAll("a")) {
      link.ariaCurrent = link.hash === address(section) ? "page" : null;
    }
  }

  return { ...frame("#/", navigation, account, signOut), select };
}
