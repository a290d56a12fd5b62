// What the user can do about a file that would be refused.

import { capitalised } from "../lib/format.js";

/**
 * Each problem's advice. Without an `option` here, the problem's `field` is the option that settles it.
 * @type {Map<string, {advice: string, option?: string}>}
 */
const REMEDIES = new Map([
  ["column_missing", { advice: "A column was not found. Pick it below." }],
  ["column_ambiguous", { advice: "It is not clear which column is meant." }],
  ["ref_missing", { advice: "Pick the column that tells your recipients apart." }],
  ["not_utf8", { advice: "Pick the character set that the file was saved in." }],
  ["date_ambiguous", { option: "dateOrder", advice: "Say whether the day or the month comes first." }],
]);

/** The console has no control for the option `sheet`. */
const SHEET_ADVICE = "Save the sheet that you mean as a file of its own.";

const SHARING =
  "Most rows have the same URL as another. They would share a link, and you could not tell who clicked.";

/** @param {Api.Problem} problem */
export const hasRemedy = ({ code }) => REMEDIES.has(code);

/** @param {Api.Problem} problem */
export function remedyFor({ code, field, message }) {
  if (field === "sheet") return { advice: SHEET_ADVICE, cause: capitalised(message) };
  const remedy = REMEDIES.get(code);
  if (!remedy) return { advice: "This file cannot be used as it is.", cause: capitalised(message) };
  const option = remedy.option ?? field;
  return { option, advice: remedy.advice, cause: code === "ref_missing" ? SHARING : capitalised(message) };
}

/**
 * The server fails such dates row by row, once the job runs. Asking first spares the user a second upload.
 * @param {Api.Preview} preview
 * @returns {Api.Problem | null}
 */
export function unclearDates({ rows, fields }) {
  const cells = rows.flatMap((row) =>
    [fields.expiresAt, fields.notBefore].map((column) => row[column ?? -1]),
  );
  const found = cells.find((cell) => cell && /^\s*\d\d?[/.-]\d\d?[/.-]\d/.test(cell));
  return found ? { code: "date_ambiguous", message: `The file has dates such as ${found}.` } : null;
}

/**
 * The server lets a short list share its links. That may be meant, so this only warns.
 * @param {Api.Preview} preview
 * @returns {Api.Problem | null}
 */
export function sharedLinks({ header, rows, fields }) {
  const { longUrl, ...others } = fields;
  const areToldApart = ["ref", "key", "unique", "shortUrl"].some((name) => name in others);
  if (longUrl === undefined || areToldApart || header.length < 2 || rows.length < 2) return null;
  const urls = new Set(rows.map((row) => row[longUrl]));
  return 2 * urls.size <= rows.length ? { code: "ref_missing", field: "refColumn", message: SHARING } : null;
}
