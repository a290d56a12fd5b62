// The way to the company's OpenID Connect provider, and back.

import { request } from "../api/client.js";
import { address, parseAddress, replaceAddress } from "../lib/address.js";
import { linkButton } from "../ui/buttons.js";

const FAILED = "Signing in through your company has failed. Try again, or tell whoever runs this server.";

const FAILURES = new Map([
  ["expired", "This sign-in took too long, or was begun in another browser. Try again."],
  ["refused", "The sign-in was canceled, or your company's provider refused it."],
  ["unverified", "Your company's provider has not verified your e-mail address. Verify it there first."],
  ["not-invited", "Your address has not been invited. Ask an admin of your workspace for an invitation."],
]);

/**
 * Null if the server has no provider.
 * @param {AbortSignal} signal
 */
export async function findProvider(signal) {
  /** @type {Api.SignInMethods} */
  const { providerUrl } = await request("GET", "/session/methods", { signal });
  return providerUrl;
}

/** @param {string} url */
export const providerButton = (url) => linkButton("Sign in through your company", url, { icon: "globe" });

/** Why the provider's way back has led here without a session. It leaves the address, so that it is said once. */
export function takeProviderFailure() {
  const { section, id: reason } = parseAddress(location.hash);
  if (section !== "sign-in") return null;
  replaceAddress(address(""));
  return reason ? (FAILURES.get(reason) ?? FAILED) : null;
}
