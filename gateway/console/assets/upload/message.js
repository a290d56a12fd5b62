// The text that each row gets, with its short links in it.

import { optionLabel } from "../jobs/report.js";
import { h } from "../lib/dom.js";
import { field, input } from "../ui/forms.js";
import { findColumn } from "./columns.js";
import { bound, section } from "./controls.js";
import { pagesOf } from "./pages.js";
import { placeholderButtons } from "./placeholders.js";

/** @param {string} column `Hero URL` gives `hero_url`. */
const labelOfColumn = (column) => (column.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join("_");

/** @param {Upload} upload */
function shortUrlNames({ draft, file }) {
  const header = file.get()?.header ?? [];
  const [pages, columns] = [pagesOf(draft), draft.values("urlColumn").filter(Boolean)];
  const ofColumns = columns.map((column) =>
    labelOfColumn(header[findColumn(header, column) ?? -1] ?? column),
  );
  const labels = [
    ...pages.map((page) => page.label),
    ...(pages.length + columns.length > 1 ? ofColumns : []),
  ];
  const names = labels.filter(Boolean).map((label) => `${label}_short_url`);
  return names.length > 0 ? names : ["short_url"];
}

/** @param {Upload} upload */
export function messageSection(upload) {
  const { draft } = upload;
  const text = h("textarea", {
    name: "message",
    rows: 3,
    placeholder: "Hi {first_name}, 20% off today: {short_url}",
  });
  const hint = "A row with a longer message fails, and gets no link.";
  const limit = input("maxSegments", optionLabel("maxSegments"), { type: "number", min: 1 }, hint);
  return section(
    draft,
    "A message for each row",
    bound(draft, field("Message", text)),
    placeholderButtons(upload, {
      label: "Insert into the message",
      target: () => text,
      others: () => shortUrlNames(upload),
    }),
    h("div", "fields", bound(draft, limit)),
  );
}
