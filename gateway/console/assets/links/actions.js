// What can be done with one link, in its row and on its page.

import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { withoutScheme } from "../lib/format.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { disclosure, valuesOf } from "../ui/forms.js";
import { toast } from "../ui/toast.js";
import { advancedFields, basicFields, changedFields, linkInput } from "./fields.js";
import { linkPath } from "./locate.js";
import { qrDialog } from "./qr.js";
import { whyNotWorking } from "./status.js";

/** @typedef {{changed: (link: Api.Link) => unknown, deleted: (link: Api.Link) => unknown}} Listeners */
/** @typedef {[import("../ui/icons.js").IconName, label: string, run: () => unknown]} Action */

/**
 * @param {Api.Link} link
 * @param {object} json
 * @returns {Promise<Api.Link>}
 */
async function patch(link, json) {
  return { ...link, ...(await request("PATCH", linkPath(link), { query: { domain: link.domain }, json })) };
}

/**
 * @param {Api.Link} link
 * @param {Listeners} listeners
 */
function edit(link, { changed }) {
  const fields = h(
    "div",
    "stack",
    linkInput("longUrl", { value: link.longUrl, required: true, inputmode: "url" }),
    h("div", "fields", basicFields(link)),
    disclosure("Limits, password and UTM", advancedFields(link)),
  );
  const before = valuesOf(fields);
  /** @param {Api.Link} saved */
  const done = (saved) => {
    toast("Link saved");
    changed(saved);
  };
  const submit = (/** @type {Values} */ values) => patch(link, changedFields(before, values));
  formDialog({ title: `Edit ${withoutScheme(link.shortUrl)}`, label: "Save", submit, done }, fields);
}

/**
 * @param {Api.Link} link
 * @param {Listeners} listeners
 */
async function togglePause(link, { changed }) {
  const saved = await patch(link, { paused: !link.paused });
  changed(saved);
  const obstacle = whyNotWorking(saved);
  if (saved.paused) toast("Link paused");
  else if (obstacle) toast(`Resumed, but the link still does not work: ${obstacle}.`, { failed: true });
  else toast("Link resumed");
}

/**
 * @param {Api.Link} link
 * @param {Listeners} listeners
 */
function remove(link, { deleted }) {
  confirmDialog({
    title: "Delete this link?",
    text: `${link.shortUrl} stops working for good, and its key can never be used again. To stop it for a while, pause it.`,
    label: "Delete link",
    submit: () => request("DELETE", linkPath(link), { query: { domain: link.domain } }),
    done() {
      toast("Link deleted");
      deleted(link);
    },
  });
}

/**
 * @param {Api.Link} link
 * @param {Listeners} listeners
 * @returns {Action[]}
 */
export function linkActions(link, listeners) {
  /** @type {Action} */
  const qr = ["qr", "QR code", () => qrDialog(link)];
  if (!session.may("write") || link.status === "deleted") return [qr];
  return [
    qr,
    ["edit", "Edit", () => edit(link, listeners)],
    [link.paused ? "play" : "pause", link.paused ? "Resume" : "Pause", () => togglePause(link, listeners)],
    ["trash", "Delete", () => remove(link, listeners)],
  ];
}
