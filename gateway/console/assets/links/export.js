import { download } from "../api/client.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialogs.js";
import { select } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

/** @type {import("../ui/forms.js").Choices} */
export const FORMATS = [
  ["csv", "CSV"],
  ["xlsx", "Excel"],
  ["jsonl", "JSON Lines"],
];

/** @type {import("../ui/forms.js").Choices} The values of `clicked`. `false` is a filter too. */
export const CLICK_FILTERS = [
  ["", "Everyone"],
  ["true", "Only those who clicked"],
  ["false", "Only those who did not click"],
];

/**
 * What a file's name says of that filter.
 * @param {string | undefined} clicked
 */
export const clickedSuffix = (clicked) => clicked && (clicked === "true" ? "-clicked" : "-not-clicked");

/** @param {string} [campaign] */
export function exportButton(campaign) {
  /** @param {Values} values */
  function submit({ format, clicked }) {
    const ending = format?.startsWith("qr-") ? `-${format}.zip` : `.${format}`;
    const fileName = `${campaign ?? "links"}${clickedSuffix(clicked)}${ending}`;
    return download("/export", { campaign, format, clicked }, fileName);
  }
  const title = campaign ? "Export this campaign's links and clicks" : "Export all links and their clicks";
  const ask = () =>
    formDialog(
      { title, label: "Download", submit, done: () => toast("Export downloaded") },
      select("format", "Format", [
        ...FORMATS,
        ["qr-svg", "QR codes as SVG, zipped"],
        ["qr-png", "QR codes as PNG, zipped"],
      ]),
      select("clicked", "Recipients", CLICK_FILTERS),
    );
  return button("Export", ask, { icon: "download" });
}
