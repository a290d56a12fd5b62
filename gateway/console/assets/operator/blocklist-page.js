import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { input } from "../ui/forms.js";
import { card, forbiddenPage, page } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";

const TITLE = "Blocklist";

/** @param {() => unknown} done */
function block(done) {
  const hint = "Links to it and to its subdomains stop working, in every workspace.";
  /** @param {Values} values */
  const submit = ({ host }) => request("POST", "/blocklist", { json: { host } });
  formDialog(
    { title: "Block a host", label: "Block host", submit, done },
    input("host", "Host", { required: true, inputmode: "url", placeholder: "phishing.example" }, hint),
  );
}

/**
 * @param {Api.BlockedHost} blocked
 * @param {() => unknown} done
 */
function unblockButton({ host }, done) {
  const text = `Links to ${host} work again, and new ones can be made.`;
  const submit = () => request("DELETE", `/blocklist/${encodeURIComponent(host)}`);
  const ask = () => confirmDialog({ title: "Unblock this host?", text, label: "Unblock host", submit, done });
  return iconButton("trash", "Unblock", ask);
}

/** @param {Visit} visit */
export function blocklistPage({ signal }) {
  if (!session.me().operator) return forbiddenPage(TITLE, "Only an operator can see the blocklist.");
  const mayChange = session.may("admin");
  /** @type {Column<Api.BlockedHost>[]} */
  const columns = [
    { label: "Host", kind: "main", cell: ({ host }) => h("span", "clip name", host) },
    {
      label: "Actions",
      kind: "actions",
      cell: (blocked) => mayChange && unblockButton(blocked, () => list.remove(blocked)),
    },
  ];
  const empty = () => emptyState("ban", "No host is blocked", "Block one if links to it are being abused.");
  const list = pagedTable({ path: "/blocklist", columns, id: ({ host }) => host, empty, signal });
  const actions =
    mayChange && button("Block a host", () => block(list.reload), { icon: "plus", kind: "primary" });
  return page(
    { title: TITLE, lead: "The hosts that no link on this server may lead to.", actions },
    card({}, list.element),
  );
}
