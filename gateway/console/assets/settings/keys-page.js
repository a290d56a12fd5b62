import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { count, dateTime, fromLocalInput, sentence } from "../lib/format.js";
import { ROLES } from "../people/roles.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog, secretDialog } from "../ui/dialogs.js";
import { disclosure, input, select } from "../ui/forms.js";
import { badges, card, forbiddenPage, moment, page, twoLines } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";

const TITLE = "API keys";

/** @param {() => unknown} changed */
function create(changed) {
  const number = (/** @type {string | undefined} */ text) => (text ? Number(text) : null);
  /** @param {Values} values */
  function submit({ name, access, expiresAt, requestsPerSecond, linksPerDay }) {
    const limits = { requestsPerSecond: number(requestsPerSecond), linksPerDay: number(linksPerDay) };
    const json = { name, scopes: [access], expiresAt: fromLocalInput(expiresAt), ...limits };
    return request("POST", "/keys", { json });
  }
  /** @param {Api.ApiKey} created */
  function done({ key }) {
    changed();
    secretDialog("Your new key", "Copy it now. It is not shown again.", key ?? "");
  }
  formDialog(
    { title: "New API key", label: "Create key", submit, done },
    input("name", "Name", { required: true }, "Who or what it is for."),
    select("access", "Access", ROLES, "write"),
    disclosure(
      "Expiry and limits",
      input("expiresAt", "Expires", { type: "datetime-local" }),
      h(
        "div",
        "fields",
        input("requestsPerSecond", "Requests a second", { type: "number", min: 1, placeholder: "1000" }),
        input("linksPerDay", "New links a day", { type: "number", min: 1, placeholder: "No limit" }),
      ),
    ),
  );
}

/**
 * @param {Api.ApiKey} key
 * @param {() => unknown} done
 */
function revokeButton(key, done) {
  const text = `Whoever uses “${key.name}” is locked out. The links that it made keep working.`;
  const submit = () => request("DELETE", `/keys/${key.id}`);
  const ask = () => confirmDialog({ title: "Revoke this key?", text, label: "Revoke key", submit, done });
  return iconButton("trash", "Revoke", ask);
}

/** @param {Api.ApiKey} key */
function limits({ requestsPerSecond, linksPerDay }) {
  return twoLines(
    `${count(requestsPerSecond)} requests a second`,
    linksPerDay ? `${count(linksPerDay)} links a day` : "",
  );
}

/** @param {Visit} visit */
export function keysPage({ signal }) {
  if (!session.has("admin")) return forbiddenPage(TITLE, "Managing keys needs admin access.");
  const mayChange = session.may("admin");
  /** @type {Column<Api.ApiKey>[]} */
  const columns = [
    { label: "Name", kind: "main", cell: (key) => twoLines(h("span", "clip name", key.name), key.id) },
    { label: "Access", cell: (key) => badges(key.scopes.slice(-1).map(sentence)) },
    { label: "Limits", cell: limits },
    { label: "Expires", cell: (key) => (key.expiresAt ? dateTime(key.expiresAt) : "Never") },
    { label: "Created", cell: (key) => moment(key.createdAt) },
    {
      label: "Actions",
      kind: "actions",
      cell: (key) => mayChange && revokeButton(key, () => list.remove(key)),
    },
  ];
  const text = "Give each program a key of its own, so that you can revoke just that one.";
  const empty = () => emptyState("key", "No API keys yet", text);
  const list = pagedTable({ path: "/keys", columns, id: (key) => key.id, empty, signal });
  const actions =
    mayChange && button("New key", () => create(list.reload), { icon: "plus", kind: "primary" });
  return page(
    { title: TITLE, lead: `For programs that use the API in ${session.me().workspace}.`, actions },
    card({}, list.element),
  );
}
