// Accepting a one-use link: with a new password, with one's own, or through the provider.

import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { address, replaceAddress } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { form } from "../ui/forms.js";
import { notice } from "../ui/states.js";
import { emailField, newPasswordFields, newPasswordIn, passwordField } from "./fields.js";
import { providerButton } from "./provider.js";

/**
 * @param {Api.Invitation} invitation
 * @param {string} token
 */
function passwordForm({ kind, needs, email, workspace }, token) {
  const hasPassword = needs === "password";

  /** @param {Values} values */
  async function submit(values) {
    const password = hasPassword ? values.password : newPasswordIn(values);
    const json = { token, password, email: email ? undefined : values.email };
    const me = await request("POST", "/invitations/accept", { json });
    session.setWorkspace(workspace);
    replaceAddress(address(""));
    session.begin(me);
  }

  const choiceHint = "You will sign in with it. If it has a password here already, give that one below.";
  const focus = { autofocus: Boolean(email) };
  return form({ label: kind === "newPassword" ? "Set the password" : "Accept the invitation", submit }, [
    email ? emailField({ value: email, readonly: true }) : emailField({ autofocus: true }, choiceHint),
    hasPassword ? passwordField("Password", focus, "The one that you have here.") : newPasswordFields(focus),
  ]);
}

/**
 * The server accepts a person's invitations when the provider vouches for their address.
 * @param {Api.Invitation} invitation
 * @param {string} providerUrl
 */
function throughProvider({ workspace }, providerUrl) {
  const element = providerButton(providerUrl);
  element.onclick = () => session.setWorkspace(workspace);
  return element;
}

/**
 * @param {Api.Invitation} invitation
 * @param {string} token
 * @param {string | null} providerUrl
 * @returns {Child}
 */
export function waysToAccept(invitation, token, providerUrl) {
  const { kind, needs, email } = invitation;
  if (needs === "provider") {
    const missing = "You have no password, and this server no longer has a provider to sign in through.";
    if (!providerUrl) return notice("error", `${missing} Ask an admin for a link for a forgotten password.`);
    return [h("p", {}, `To accept, sign in as ${email}.`), throughProvider(invitation, providerUrl)];
  }
  const isNewHere = kind !== "newPassword" && needs === "newPassword" && email !== null;
  return [
    isNewHere && providerUrl && [throughProvider(invitation, providerUrl), h("p", "divider", "or")],
    passwordForm(invitation, token),
  ];
}
