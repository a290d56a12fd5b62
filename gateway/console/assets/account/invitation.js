// Opening a one-use link: an invitation, or a link for a forgotten password.

import { hasCode, request } from "../api/client.js";
import { address, parseAddress, replaceAddress } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { linkButton } from "../ui/buttons.js";
import { loadScreen, showCardScreen } from "../ui/screen.js";
import { notice } from "../ui/states.js";
import { waysToAccept } from "./acceptance.js";
import { findProvider } from "./provider.js";

export const INVITATION = "invitation";

/**
 * Moves the token from the address, which others may see, to the history entry, where a reload still finds it.
 * @returns {string}
 */
function takeToken() {
  const token = parseAddress(location.hash).id || (history.state?.token ?? "");
  replaceAddress(address(INVITATION), { token });
  return token;
}

/**
 * Null if the link cannot be used.
 * @param {string} token
 * @param {AbortSignal} signal
 * @returns {Promise<Api.Invitation | null>}
 */
async function lookUp(token, signal) {
  try {
    return await request("POST", "/invitations/lookup", { json: { token }, signal });
  } catch (error) {
    if (hasCode(error, "not_found")) return null;
    throw error;
  }
}

/** @param {Api.Invitation} invitation */
function headingOf({ kind, workspace, role }) {
  switch (kind) {
    case "role":
      return { title: `Join ${workspace}`, lead: `You are invited to this workspace, with ${role} access.` };
    case "operator":
      return { title: "Become an operator", lead: "An operator manages this server and all its workspaces." };
    case "newPassword":
      return {
        title: "Choose a new password",
        lead: "It replaces your old one, and signs you out elsewhere.",
      };
  }
}

function showUnusable() {
  const lead =
    "It has been used, replaced or withdrawn, has expired, or was not copied whole. Sign in, or ask for a new one.";
  showCardScreen(
    { title: "This link does not work", lead },
    linkButton("Go to the console", address(""), { kind: "primary" }),
  );
}

/**
 * @param {Api.Me} me
 * @param {Api.Invitation} invitation
 */
function otherSessionNotice({ email }, invitation) {
  if (email && email === invitation.email) return null;
  const who = email ? `as ${email}` : "with an API key";
  return notice("warning", `You are signed in ${who}. Using this link ends that session, in every tab.`);
}

/** @param {AbortSignal} signal */
export function invitationScreen(signal) {
  const token = takeToken();

  /** @param {AbortSignal} signal */
  function load(signal) {
    /** @type {Promise<Api.Me | null>} */
    const me = request("GET", "/session", { signal }).catch(() => null);
    return Promise.all([lookUp(token, signal), findProvider(signal), me]);
  }

  loadScreen(signal, load, ([invitation, providerUrl, me]) => {
    if (!invitation) return showUnusable();
    showCardScreen(
      { ...headingOf(invitation), footnote: me && h("a", { href: address("") }, "Back to the console") },
      me && otherSessionNotice(me, invitation),
      waysToAccept(invitation, token, providerUrl),
    );
  });
}
