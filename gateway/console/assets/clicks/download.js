import { download } from "../api/client.js";
import { h } from "../lib/dom.js";
import { FORMATS } from "../links/export.js";
import { periodName, periodQuery } from "../stats/period.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialogs.js";
import { select } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

const CLICK_FORMATS = FORMATS.filter(([format]) => format !== "xlsx");

/**
 * @param {import("../stats/period.js").Period} period
 * @param {string} [campaign]
 */
export function downloadClicksButton(period, campaign) {
  /** @param {Values} values */
  function submit({ format }) {
    const fileName = campaign ? `${campaign}-clicks.${format}` : `clicks.${format}`;
    return download("/clicks/export", { ...periodQuery(period.get()), campaign, format }, fileName);
  }
  const title = campaign ? "Download this campaign's clicks" : "Download the workspace's clicks";
  const rows = "one row for each visit, those of bots and refused ones too.";
  const ask = () =>
    formDialog(
      { title, label: "Download", submit, done: () => toast("Clicks downloaded") },
      h("p", "muted", `${periodName(period.get())}: ${rows}`),
      select("format", "Format", CLICK_FORMATS),
    );
  return button("Download clicks", ask, { icon: "download" });
}
