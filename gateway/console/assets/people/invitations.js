// Making one-use links, and those that have not been used yet.

import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { emailField } from "../account/fields.js";
import { h } from "../lib/dom.js";
import { dateTime, sentence } from "../lib/format.js";
import { iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog, secretDialog } from "../ui/dialogs.js";
import { select } from "../ui/forms.js";
import { card, moment } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { ROLES } from "./roles.js";

/**
 * A form that makes a link, which is then shown once.
 * @param {{title: string, submit: (values: Values) => Promise<Api.Invitation>, changed: () => unknown}} options
 * @param {Child[]} children
 */
export function linkDialog({ title, submit, changed }, ...children) {
  /** @param {Api.Invitation} invitation */
  function done({ email, expiresAt, url }) {
    changed();
    const text = `No mail is sent. The link works once, until ${dateTime(expiresAt)}, and is not shown again.`;
    secretDialog(email ? `Send this link to ${email}` : "Pass this link on", text, url ?? "");
  }
  formDialog({ title, label: "Make the link", submit, done }, children);
}

/** @param {() => unknown} changed */
export function invite(changed) {
  /** @param {Values} values */
  const submit = ({ email, role }) => request("POST", "/invitations", { json: { email, role } });
  linkDialog(
    { title: `Invite someone to ${session.me().workspace}`, submit, changed },
    emailField({ autocomplete: "off" }),
    select("role", "Role", ROLES, "write"),
  );
}

/** @param {() => unknown} changed */
export function inviteOperator(changed) {
  /** @param {Values} values */
  const submit = ({ email }) =>
    request("POST", "/invitations", { json: { email: email || null, operator: true } });
  const hint = "If you leave it empty, whoever opens the link chooses the address.";
  linkDialog(
    { title: "Invite an operator", submit, changed },
    h("p", "muted", "An operator can do everything, in every workspace."),
    emailField({ autocomplete: "off", required: false }, hint),
  );
}

/** @param {Api.Invitation} invitation */
function offerOf({ kind, role, workspace }) {
  if (role) return `${sentence(role)} in ${workspace}`;
  return kind === "operator" ? "Operator" : "A new password";
}

/**
 * @param {Api.Invitation} invitation
 * @param {() => unknown} done
 */
function withdrawButton({ id, email }, done) {
  const text = `The link for ${email ?? "a new operator"} stops working.`;
  const submit = () => request("DELETE", `/invitations/${id}`);
  const ask = () =>
    confirmDialog({ title: "Withdraw this link?", text, label: "Withdraw link", submit, done });
  return iconButton("trash", "Withdraw", ask);
}

/**
 * @param {boolean} isServer
 * @param {AbortSignal} signal
 */
export function invitationsCard(isServer, signal) {
  /** @type {Column<Api.Invitation>[]} */
  const columns = [
    { label: "For", kind: "main", cell: ({ email }) => h("span", "clip name", email ?? "Whoever opens it") },
    { label: "Offers", cell: offerOf },
    { label: "Created", cell: ({ createdAt }) => moment(createdAt) },
    { label: "Expires", cell: ({ expiresAt }) => dateTime(expiresAt) },
    {
      label: "Actions",
      kind: "actions",
      cell: (invitation) => session.may("admin") && withdrawButton(invitation, () => list.remove(invitation)),
    },
  ];
  const list = pagedTable({
    path: "/invitations",
    query: () => ({ all: isServer }),
    columns,
    id: ({ id }) => id,
    empty: () =>
      emptyState("link", "No pending invitations", "A link is listed until it is used or expires."),
    signal,
  });
  return { element: card({ title: "Pending invitations" }, list.element), reload: list.reload };
}
