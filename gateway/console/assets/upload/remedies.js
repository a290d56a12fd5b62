// What the user can do about a file that is refused. It goes by a problem's code and field, never by its words.

import { columnName, columnReference, findColumn, looseName } from "./columns.js";
import { askForEarlierJob } from "./earlier-job.js";
import { usePage } from "./links-card.js";

/** @typedef {[label: string, run: () => unknown]} Action */
/** @typedef {{advice: string, option?: string | null, actions?: Action[]}} Remedy `option` is the one to change. */
/** @typedef {(field: string | null | undefined, upload: Upload) => Remedy} Adviser */

const isTemplate = (/** @type {unknown} */ field) => field === "to" || field === "message";

/**
 * @param {Upload} upload
 * @param {number} column
 * @returns {Action}
 */
function ignore({ draft, file }, column) {
  const header = file.get()?.header ?? [];
  const ignoreColumn = [...draft.values("ignoreColumn"), columnReference(header, column)];
  // A column that an option picks keeps its meaning even when it is ignored.
  const keyColumn = findColumn(header, draft.value("keyColumn")) === column ? "" : draft.value("keyColumn");
  return [`Ignore “${columnName(header, column)}”`, () => draft.set({ ignoreColumn, keyColumn })];
}

/** @type {Adviser} */
function unusableColumn(field, upload) {
  const { header = [], fields = {} } = upload.file.get() ?? {};
  const ignored = upload.draft.values("ignoreColumn").map((name) => findColumn(header, name));
  const neverInBulk = header.findIndex(
    (name, index) => ["password", "callbackurl"].includes(looseName(name)) && !ignored.includes(index),
  );
  const column = neverInBulk >= 0 ? neverInBulk : (fields.label ?? fields.key);
  return {
    advice: "A column has a meaning that this job cannot use. Ignore it if it is only your data.",
    option: field,
    actions: column === undefined ? [] : [ignore(upload, column)],
  };
}

/** @type {Adviser} */
function ambiguousColumn(field, upload) {
  const { draft, file } = upload;
  const { header = [], fields = {} } = file.get() ?? {};
  const column = fields.campaign;
  if (field === "sheet") return { advice: "Pick the sheet that has your rows.", option: field };
  if (field === "campaignColumn" && column !== undefined) {
    const decide = () => draft.set({ campaignColumn: columnReference(header, column) });
    return {
      advice: "The file has a campaign column, and you named a campaign too. Which one counts?",
      actions: [ignore(upload, column), [`Take campaigns from “${columnName(header, column)}”`, decide]],
    };
  }
  if (!field || isTemplate(field) || field.endsWith("Column")) {
    return { advice: "It is not clear which column is meant.", option: field };
  }
  return { advice: "Several columns have the same meaning. Ignore all but one.", option: "ignoreColumn" };
}

/** @type {Adviser} */
function missingColumn(field, { draft }) {
  if (isTemplate(field))
    return { advice: "A name in braces is not one of the file's columns.", option: field };
  if (field !== "urlColumn" || !draft.applies("to")) {
    return { advice: "A column was not found. Pick it above.", option: field };
  }
  return {
    advice:
      draft.mode() === "update" ? "Say what the update should change." : "Say where the links should lead.",
    option: field,
    actions: [["Use one page for all rows", () => usePage(draft)]],
  };
}

/** @type {Adviser} */
function hasShortUrl(field, upload) {
  const { draft } = upload;
  /** @type {Action} */
  const newLinks = ["Make new links", () => draft.set({ newLinks: "true" })];
  if (field === "newLinks")
    return { advice: "These rows have short links that were deleted.", actions: [newLinks] };
  return {
    advice: "These rows have short links already, which were made with other options.",
    actions: [
      ["Use the first job's options", () => askForEarlierJob(upload)],
      ["Update those links", () => draft.setMode("update")],
      newLinks,
    ],
  };
}

/** @type {Partial<Record<Api.Problem["code"], Adviser>>} */
const ADVISERS = {
  column_missing: missingColumn,
  column_ambiguous: ambiguousColumn,
  has_short_url: hasShortUrl,
  is_an_export: (_, { draft }) => ({
    advice: "This is a shortener's export. Import it to keep its keys and clicks.",
    actions: [
      ["Import it", () => draft.setMode("import")],
      ["Update those links", () => draft.setMode("update")],
      ["Make new links", () => draft.set({ newLinks: "true" })],
    ],
  }),
  ref_missing: (_, { draft }) => ({
    advice: "Pick the column that tells your recipients apart.",
    option: "refColumn",
    actions: [["Let them share links", () => draft.set({ shareLinks: "true" })]],
  }),
  template_invalid: (option) => ({
    advice: `Correct the ${option === "to" ? "page's address" : "message"}.`,
    option,
  }),
  not_utf8: () => ({ advice: "Pick the character set that the file was saved in.", option: "charset" }),
  date_ambiguous: () => ({ advice: "Say whether the day or the month comes first.", option: "dateOrder" }),
};

/** @param {Api.Problem} problem */
export const hasRemedy = ({ code, field }) => code in ADVISERS || Boolean(field);

/**
 * @param {Api.Problem} problem
 * @param {Upload} upload
 * @returns {Remedy}
 */
export function remedyFor({ code, field }, upload) {
  if (code === "invalid_field" && field === "ignoreColumn") return unusableColumn(field, upload);
  const advice = field ? "An option cannot be used as it is." : "This file cannot be used as it is.";
  return ADVISERS[code]?.(field, upload) ?? { advice, option: field };
}
