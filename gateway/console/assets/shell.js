// The console's navigation.

import { request } from "./api/client.js";
import { session } from "./api/session.js";
import { address } from "./lib/address.js";
import { h } from "./lib/dom.js";
import { iconButton } from "./ui/buttons.js";
import { frame } from "./ui/frame.js";
import { icon } from "./ui/icons.js";
import { clipped } from "./ui/layout.js";
import { workspaceSwitcher } from "./workspaces/switcher.js";

async function signOut() {
  await request("DELETE", "/session");
  session.end();
}

/** @param {AbortSignal} signal */
export function shell(signal) {
  /**
   * @param {string} section
   * @param {import("./ui/icons.js").IconName} symbol
   * @param {string} label
   */
  const item = (section, symbol, label) => h("a", { href: address(section) }, icon(symbol), label);
  const { email, operator, scopes } = session.me();
  const navigation = h(
    "nav",
    { "aria-label": "Main" },
    workspaceSwitcher(signal),
    item("", "chart", "Overview"),
    item("upload", "upload", "Shorten a file"),
    item("links", "link", "Links"),
    item("campaigns", "flag", "Campaigns"),
    item("reports", "table", "Reports"),
    item("recipients", "person", "Recipients"),
    item("jobs", "layers", "Jobs"),
    h("p", "nav-heading", "Settings"),
    item("domains", "globe", "Domains"),
    session.has("admin") && [
      item("people", "people", "People"),
      item("keys", "key", "API keys"),
      item("webhooks", "bolt", "Webhooks"),
      item("audit", "clock", "Audit trail"),
    ],
    email && item("password", "lock", "Your password"),
    h("a", { href: "/api/docs", target: "_blank" }, icon("code"), "API reference"),
    operator && [
      h("p", "nav-heading", "Server"),
      item("workspaces", "grid", "Workspaces"),
      item("blocklist", "ban", "Blocklist"),
      item("dead-letters", "mail", "Dead letters"),
    ],
  );
  const account = h(
    "div",
    "account",
    h("strong", {}, clipped(email ?? (operator ? "Admin key" : "API key"))),
    h("small", {}, operator ? "operator" : `${scopes.at(-1)} access`),
  );
  const signOutButton = iconButton("exit", "Sign out", signOut);

  /** @param {string} section */
  function select(section) {
    for (const link of navigation.querySelectorAll("a")) {
      link.ariaCurrent = link.hash === address(section) ? "page" : null;
      // An operator's navigation is taller than a laptop's screen.
      if (link.ariaCurrent) link.scrollIntoView({ block: "nearest" });
    }
  }

  return { ...frame("#/", navigation, account, signOutButton), select };
}
