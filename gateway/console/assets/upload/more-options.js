// The options that most files do without.

import { optionLabel } from "../jobs/report.js";
import { fill, h } from "../lib/dom.js";
import { TIME_ZONE } from "../lib/format.js";
import { confirmField, LIMIT_HINT, linkInput, utmFields } from "../links/fields.js";
import { checkbox, field, input, options, select } from "../ui/forms.js";
import { domainField } from "../ui/pickers.js";
import { columnPicker } from "./columns.js";
import { bound, section } from "./controls.js";

/** @typedef {import("../ui/forms.js").Choices} Choices */

/** @type {Choices} */
const CHARSETS = [
  ["", "Unicode (UTF-8)"],
  ["windows-1252", "Western European (Windows-1252)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["windows-1253", "Greek (Windows-1253)"],
  ["windows-1254", "Turkish (Windows-1254)"],
  ["windows-1255", "Hebrew (Windows-1255)"],
  ["windows-1256", "Arabic (Windows-1256)"],
  ["macintosh", "Mac Roman"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["gb18030", "Simplified Chinese (GB18030)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["euc-kr", "Korean (EUC-KR)"],
];

/** @type {Choices} */
const DATE_ORDERS = [
  ["", "Year first: 2031-12-31"],
  ["dmy", "Day first: 31/12/2031"],
  ["mdy", "Month first: 12/31/2031"],
];

const always = () => true;

/** @param {Upload} upload */
export function tagsSection(upload) {
  const { draft } = upload;
  const tags = bound(draft, linkInput("tags", {}, "For every link, with commas between them."));
  const hint = "Each row's cell becomes a tag, such as store:Leeds.";
  return section(
    draft,
    "Tags",
    h("div", "fields", tags, columnPicker(upload, "tagColumn", { hint, repeats: always })),
  );
}

/** @param {Upload} upload */
export function columnsSection(upload) {
  const { draft } = upload;
  const pickers = ["keyColumn", "expiresColumn", "campaignColumn"].map((name) => columnPicker(upload, name));
  const hint = "Only your data, whatever its name. It still comes back.";
  const permissions = [
    checkbox("shareLinks", "Let rows with the same URL share one link. You cannot tell who clicked then."),
    checkbox("newLinks", "Make new links even for rows that have a short link already"),
    checkbox("undoEdits", "Put the file's values back even where a link has been edited since"),
  ];
  return section(
    draft,
    "Other columns, and existing links",
    h("div", "fields", pickers, columnPicker(upload, "ignoreColumn", { hint, repeats: always })),
    permissions.map((box) => bound(draft, box)),
  );
}

/** @param {Upload} upload */
export function settingsSection({ draft, signal }) {
  const fields = [
    domainField(signal),
    linkInput("keyPrefix", {}, "Goes before generated keys, such as ACME/."),
    linkInput("maxClicks", { type: "number", min: 1 }, LIMIT_HINT),
    linkInput("notBefore", { type: "date" }, "At the start of that day."),
    linkInput("expiresAt", { type: "date" }, "At the end of that day."),
    linkInput("fallbackUrl", {}, "For when a link is expired, paused or used up."),
    ...utmFields(),
    input("callbackUrl", optionLabel("callbackUrl"), { type: "url" }, "Is told when the job ends."),
  ];
  const example = '[{"name": "app", "device": "ios", "longUrl": "https://apps.example.com/shop"}]';
  const rules = h("textarea", { name: "rules", rows: 2, spellcheck: "false", placeholder: example });
  return section(
    draft,
    "Domain, expiry, UTM and more",
    h("p", "muted", "These apply to the rows that do not have their own."),
    h(
      "div",
      "fields",
      fields.map((one) => bound(draft, one)),
    ),
    bound(
      draft,
      field("Rules", rules, "As JSON. They send visitors elsewhere by device, country or language."),
    ),
    bound(draft, confirmField()),
  );
}

/** @param {Upload} upload */
export function readingSection({ draft }) {
  const zones = [...new Set([TIME_ZONE, ...Intl.supportedValuesOf("timeZone"), "UTC"])];
  const unset = h("option", { value: "" });
  draft.watch(() =>
    fill(unset, draft.mode() === "update" ? "The first job's, or else UTC" : "Not given: UTC"),
  );
  const fields = [
    select("charset", optionLabel("charset"), CHARSETS),
    select("dateOrder", "Date order", DATE_ORDERS),
    field("Time zone", h("select", { name: "timeZone" }, unset, options(zones.map((zone) => [zone, zone])))),
  ];
  return section(
    draft,
    "Character set and dates",
    h(
      "div",
      "fields",
      fields.map((one) => bound(draft, one)),
    ),
  );
}
