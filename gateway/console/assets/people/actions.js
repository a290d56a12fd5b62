// What an admin or an operator can do to a person.

import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { select } from "../ui/forms.js";
import { linkDialog } from "./invitations.js";
import { ROLES } from "./roles.js";

/** @typedef {(user: Api.User, done: () => unknown) => void} Action */

/** @param {Api.User} user */
const userPath = ({ email }) => `/users/${encodeURIComponent(email)}`;

/** @type {Action} */
function changeRole(user, done) {
  /** @param {Values} values */
  const submit = ({ role }) => request("PATCH", userPath(user), { json: { role } });
  formDialog(
    { title: `Change the role of ${user.email}`, label: "Save", submit, done },
    select("role", "Role", ROLES, user.role ?? undefined),
    h("p", "muted", "A lower role signs them out everywhere."),
  );
}

/** @type {Action} */
function makePasswordLink(user, changed) {
  const submit = () => request("POST", `${userPath(user)}/password-link`);
  const text = `Whoever opens the link can set the password of ${user.email}. Until then, nothing changes.`;
  linkDialog({ title: "A link for a forgotten password", submit, changed }, h("p", "muted", text));
}

/** @type {Action} */
function removeFromWorkspace(user, done) {
  const outcome = user.operator
    ? "As an operator, they can still enter it."
    : "API keys that they made keep working.";
  confirmDialog({
    title: "Remove this person?",
    text: `${user.email} loses their role in ${session.me().workspace}, and is signed out. ${outcome}`,
    label: "Remove person",
    submit: () => request("DELETE", userPath(user)),
    done,
  });
}

/** @type {Action} */
function removeFromServer(user, done) {
  confirmDialog({
    title: "Remove this person from the server?",
    text: `${user.email} loses every role, and can no longer sign in. API keys that they made keep working.`,
    label: "Remove person",
    submit: () => request("DELETE", userPath(user), { query: { all: true } }),
    done,
  });
}

/** @type {Action} */
function makeOperator({ email }, changed) {
  const submit = () => request("POST", "/invitations", { json: { email, operator: true } });
  const text = `Once ${email} accepts this invitation, they can do everything, in every workspace.`;
  linkDialog({ title: "Invite this person to be an operator", submit, changed }, h("p", "muted", text));
}

/** @type {Action} */
function unmakeOperator(user, done) {
  const hasRoles = Object.keys(user.roles).length > 0;
  const outcome = hasRoles
    ? "keeps only their roles in workspaces"
    : "has no other role, so they are removed";
  confirmDialog({
    title: "Take away the operator's rights?",
    text: `${user.email} is signed out, and ${outcome}.`,
    label: "Take away the rights",
    submit: () => request("PATCH", userPath(user), { json: { operator: false } }),
    done,
  });
}

/**
 * @param {Api.User} user
 * @param {boolean} isServer Whether the list is the whole server's.
 * @param {() => unknown} changed
 */
export function personButtons(user, isServer, changed) {
  /** @type {(symbol: import("../ui/icons.js").IconName, label: string, action: Action) => Child} */
  const offer = (symbol, label, action) => iconButton(symbol, label, () => action(user, changed));
  const passwordLink = offer("key", "Link for a forgotten password", makePasswordLink);
  if (!isServer) {
    return [
      offer("edit", "Change role", changeRole),
      passwordLink,
      offer("trash", "Remove", removeFromWorkspace),
    ];
  }
  return [
    user.operator
      ? offer("shieldOff", "Take away the operator's rights", unmakeOperator)
      : offer("shield", "Make operator", makeOperator),
    passwordLink,
    offer("trash", "Remove", removeFromServer),
  ];
}
