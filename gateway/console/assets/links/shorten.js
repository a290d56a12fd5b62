// Shortening one URL.

import { request } from "../api/client.js";
import { followJob } from "../api/jobs.js";
import { session } from "../api/session.js";
import { fill, h } from "../lib/dom.js";
import { button, copy, linkButton } from "../ui/buttons.js";
import { disclosure, form, input, valuesOf } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { clipped, twoLines } from "../ui/layout.js";
import { campaignField, domainField } from "../ui/pickers.js";
import { advancedFields, basicFields, changedFields, linkInput } from "./fields.js";
import { linkAddress, linkOfResult } from "./locate.js";
import { loopbackNotice } from "./loopback.js";
import { qrDialog } from "./qr.js";

/** @typedef {import("./locate.js").Located & Pick<Api.RowResult, "longUrl">} CreatedLink */

/**
 * @param {object} json
 * @param {AbortSignal} signal
 * @returns {Promise<CreatedLink>}
 */
async function createLink(json, signal) {
  /** @type {Api.Link | Api.Job} */
  const answer = await request("POST", "/links", { json });
  if ("shortUrl" in answer) return answer;
  // A busy server answers with the job instead.
  const { result } = await followJob(answer, signal);
  const link = result && linkOfResult(result);
  if (!link) throw new Error(result?.error?.message ?? "The link was not made. Try again.");
  return { ...link, longUrl: result.longUrl };
}

/** @param {CreatedLink} link */
function createdLinkRow(link) {
  return h(
    "div",
    "created-link",
    icon("check"),
    twoLines(h("strong", {}, link.shortUrl), clipped(link.longUrl)),
    h(
      "div",
      "row",
      button("Copy", () => copy(link.shortUrl), { icon: "copy" }),
      button("QR code", () => qrDialog(link), { icon: "qr" }),
      linkButton("Details", linkAddress(link)),
    ),
  );
}

/** @param {AbortSignal} signal */
export function shortenCard(signal) {
  const result = h("div", { "aria-live": "polite", class: "result stack" });
  const url = { required: true, inputmode: "url", placeholder: "https://example.com/a/long/address" };
  const element = form({ label: "Shorten", submit }, [
    input("longUrl", "Long URL", url),
    disclosure(
      "Options",
      h(
        "div",
        "fields",
        campaignField(signal),
        domainField(signal),
        linkInput(
          "key",
          { placeholder: "spring-sale" },
          "The end of the short link, if you want to pick it.",
        ),
        linkInput("keyPrefix", {}, "Goes before a generated key, such as ACME/."),
        basicFields(),
      ),
      disclosure("Limits, password and UTM", advancedFields()),
    ),
  ]);
  element.className = "shorten";
  const untouched = valuesOf(element);

  /** @param {Values} values */
  async function submit(values) {
    fill(result);
    const link = await createLink(changedFields(untouched, values), signal);
    fill(result, createdLinkRow(link), link.shortUrl.startsWith(session.me().baseUrl) && loopbackNotice());
    element.reset();
    element.querySelector("details")?.removeAttribute("open");
    result.querySelector("button")?.focus();
  }

  return h("section", { class: "card padded stack", "aria-label": "Shorten a link" }, element, result);
}
