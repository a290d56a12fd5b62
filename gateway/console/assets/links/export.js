import { download } from "../api/client.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialogs.js";
import { checkbox, select } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

/** @type {import("../ui/forms.js").Choices} */
export const FORMATS = [
  ["csv", "CSV"],
  ["xlsx", "Excel"],
  ["jsonl", "JSON Lines"],
];

/** @param {string} [campaign] */
export function exportButton(campaign) {
  /** @param {Values} values */
  function submit({ format, clicked }) {
    const fileName = `${campaign ?? "links"}${clicked ? "-clicked" : ""}.${format}`;
    return download("/export", { campaign, format, clicked }, fileName);
  }
  const title = campaign ? "Export this campaign's links and clicks" : "Export all links and their clicks";
  const ask = () =>
    formDialog(
      { title, label: "Download", submit, done: () => toast("Export downloaded") },
      select("format", "Format", FORMATS),
      checkbox("clicked", "Only the links that someone clicked"),
    );
  return button("Export", ask, { icon: "download" });
}
