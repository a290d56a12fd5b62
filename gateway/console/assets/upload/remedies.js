// What the user can do about a file that would be refused.

import { capitalised } from "../lib/format.js";

/** Each problem's advice, and the option that settles it unless the message names another. */
const REMEDIES = new Map([
  ["column_missing", { option: "urlColumn", advice: "A column was not found. Pick it below." }],
  ["column_ambiguous", { option: "urlColumn", advice: "It is not clear which column is meant." }],
  ["ref_missing", { option: "refColumn", advice: "Pick the column that tells your recipients apart." }],
  ["not_utf8", { option: "charset", advice: "Pick the character set that the file was saved in." }],
  ["date_ambiguous", { option: "dateOrder", advice: "Say whether the day or the month comes first." }],
]);

const SHARING =
  "Most rows have the same URL as another. They would share a link, and you could not tell who clicked.";

/** @param {Api.Problem} problem */
export const hasRemedy = ({ code }) => REMEDIES.has(code);

/** @param {Api.Problem} problem */
export function remedyFor({ code, message }) {
  const remedy = REMEDIES.get(code);
  if (!remedy) return { advice: "This file cannot be used as it is.", cause: capitalised(message) };
  const option = /\b(url|ref|key|expires)Column\b/.exec(message)?.[0] ?? remedy.option;
  return { option, advice: remedy.advice, cause: code === "ref_missing" ? SHARING : capitalised(message) };
}
