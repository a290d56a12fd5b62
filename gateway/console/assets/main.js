// Starts the console: an invitation, the sign-in page, or the page that the address names.

import { INVITATION, invitationScreen } from "./account/invitation.js";
import { takeProviderFailure } from "./account/provider.js";
import { signInScreen } from "./account/sign-in.js";
import { checkSession, hasCode, request } from "./api/client.js";
import { session } from "./api/session.js";
import { address, parseAddress, replaceAddress } from "./lib/address.js";
import { applyTheme } from "./lib/theme.js";
import { showPages } from "./router.js";
import { loadScreen } from "./ui/screen.js";
import { toast } from "./ui/toast.js";

let running = new AbortController();

const isAtInvitation = () => parseAddress(location.hash).section === INVITATION;

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Api.Me | null>}
 */
async function whoIsSignedIn(signal) {
  const workspace = session.workspace();
  try {
    return await request("GET", "/session", { signal });
  } catch (error) {
    signal.throwIfAborted();
    if (hasCode(error, "unauthorized")) return null;
    if (!workspace || !hasCode(error, "not_found")) throw error;
  }
  toast(`The workspace ${workspace} is gone, or you are no longer in it.`, { failed: true });
  session.setWorkspace(null);
  replaceAddress(address(""));
  return whoIsSignedIn(signal);
}

/** @param {AbortSignal} signal */
function consoleScreen(signal) {
  const failure = takeProviderFailure();
  loadScreen(signal, whoIsSignedIn, (me) => {
    if (!me) return signInScreen(signal, failure);
    session.identify(me);
    showPages(signal);
    // The session from before that attempt still works.
    if (failure) toast(failure, { failed: true });
  });
}

function start() {
  running.abort();
  running = new AbortController();
  const { signal } = running;
  const isInvited = isAtInvitation();
  // The router follows all other changes of the address.
  addEventListener("hashchange", () => (isInvited || isAtInvitation()) && session.restart(), { signal });
  if (isInvited) invitationScreen(signal);
  else consoleScreen(signal);
}

applyTheme();
session.onRestart(start);
start();

// The session may have ended while the user was elsewhere. On a phone, a tab can come back without a focus event.
addEventListener("focus", checkSession);
document.addEventListener("visibilitychange", () => document.hidden || checkSession());

// A file that misses the drop zone would replace the console.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
