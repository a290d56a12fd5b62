import { session } from "../api/session.js";
import { address } from "../lib/address.js";
import { linkButton } from "../ui/buttons.js";

/**
 * Leads to the upload page, if the key may use it.
 * @param {string} [campaign]
 */
export function uploadButton(campaign) {
  const href = address("upload", "", { campaign });
  return session.may("write") && linkButton("Shorten a file", href, { icon: "upload" });
}
