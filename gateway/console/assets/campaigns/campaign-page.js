import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { address, go } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { date, dateTime, fromLocalInput, plural, toLocalInput } from "../lib/format.js";
import { observable } from "../lib/observable.js";
import { exportButton } from "../links/export.js";
import { linkTable } from "../links/link-table.js";
import { reportCard } from "../reports/report-card.js";
import { reportTotals } from "../reports/totals.js";
import { statsPanel } from "../stats/panel.js";
import { button } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { input } from "../ui/forms.js";
import { backLink, page } from "../ui/layout.js";
import { loader } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { uploadButton } from "../upload/upload-button.js";
import { campaignStatus } from "./status.js";

/** @param {string} name */
const campaignPath = (name) => `/campaigns/${encodeURIComponent(name)}`;

/**
 * @param {Api.Campaign} campaign
 * @param {() => unknown} changed
 */
function controls({ name, paused, expiresAt, fallbackUrl, links }, changed) {
  const patch = (/** @type {object} */ json) => request("PATCH", campaignPath(name), { json });
  const setExpiry = () =>
    formDialog(
      {
        title: "When do this campaign's links expire?",
        label: "Save",
        submit: (values) => patch({ expiresAt: fromLocalInput(values.expiresAt) }),
        done: changed,
      },
      input(
        "expiresAt",
        "Expires",
        { type: "datetime-local", value: toLocalInput(expiresAt) },
        "Empty for never.",
      ),
    );
  const setFallback = () =>
    formDialog(
      {
        title: "Where do visitors go once its links have ended?",
        label: "Save",
        submit: (values) => patch({ fallbackUrl: values.fallbackUrl || null }),
        done: changed,
      },
      input(
        "fallbackUrl",
        "Fallback URL",
        { value: fallbackUrl, inputmode: "url" },
        "For links that are expired, paused or used up, and have none of their own. Empty for nowhere.",
      ),
    );
  const remove = () =>
    confirmDialog({
      title: "Delete this campaign?",
      text: `“${name}” and its ${plural(links, "link")} stop working for good. To stop them for a while, pause it.`,
      label: "Delete campaign",
      submit: () => request("DELETE", campaignPath(name)),
      done: (/** @type {Api.Job} */ job) => go(address("jobs", job.id)),
    });
  async function togglePause() {
    const hasExpired = campaignStatus(await patch({ paused: !paused })) === "expired";
    if (paused && hasExpired)
      toast("Resumed, but its links still do not work: the campaign has expired.", { failed: true });
    changed();
  }
  return [
    button(paused ? "Resume" : "Pause", togglePause, { icon: paused ? "play" : "pause" }),
    button("Expiry", setExpiry, { icon: "edit" }),
    button("Fallback", setFallback, { icon: "edit" }),
    button("Delete", remove, { icon: "trash" }),
  ];
}

/** @param {Visit} visit */
export function campaignPage({ id, signal }) {
  /**
   * @param {Api.Campaign} campaign
   * @param {AbortSignal} signal
   * @param {() => unknown} reload
   */
  function render(campaign, signal, reload) {
    const { name, links, createdAt, expiresAt, deleting } = campaign;
    const lead = [
      plural(links, "link"),
      `created ${date(createdAt)}`,
      expiresAt && `until ${dateTime(expiresAt)}`,
    ];
    const status = campaignStatus(campaign);
    const actions = [exportButton(name), session.may("write") && !deleting && controls(campaign, reload)];
    const add = status === "active" && links > 0 && uploadButton(name);
    const period = observable("all");
    const report = { path: `${campaignPath(name)}/report`, period, signal };
    return page(
      { title: name, status, lead: lead.filter(Boolean).join(" · "), actions },
      statsPanel({ path: `${campaignPath(name)}/stats`, period, totals: reportTotals(report), signal }),
      reportCard({ ...report, campaign: name, groupings: ["variant", "label", "tag", "link"] }),
      h(
        "section",
        "stack",
        h("header", "heading", h("h2", {}, "Links"), add),
        linkTable({ campaign: name, signal }),
      ),
    );
  }

  const view = loader(signal, (signal) => request("GET", campaignPath(id), { signal }), render);
  return [backLink(address("campaigns"), "Campaigns"), view.element];
}
