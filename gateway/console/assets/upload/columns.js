// How options name a file's columns, and the fields that pick them.

import { optionLabel } from "../jobs/report.js";
import { fill, h } from "../lib/dom.js";
import { field, options } from "../ui/forms.js";

/** @typedef {import("../ui/forms.js").Choices} Choices */

/** @type {Record<string, string>} The link's field that each option finds a column for. */
const FIELDS = {
  urlColumn: "longUrl",
  refColumn: "ref",
  keyColumn: "key",
  expiresColumn: "expiresAt",
  campaignColumn: "campaign",
};

/** @param {string} name */
export const looseName = (name) => name.replace(/[^\p{L}\p{N}]/gu, "").toLowerCase();

/**
 * A column's name, which still holds when the next file has another order. Its number if the name will not do.
 * @param {string[]} header
 * @param {number} index
 */
export function columnReference(header, index) {
  const name = header[index]?.trim() ?? "";
  const isUnique = header.filter((other) => other.trim() === name).length === 1;
  return name && isUnique && !/[{}]/.test(name) ? name : `${index + 1}`;
}

/**
 * Looks as the server does: for the exact name, then for a similar one, then for a number.
 * @param {string[]} header
 * @param {string} reference
 * @returns {number | undefined}
 */
export function findColumn(header, reference) {
  const indexes = [...header.keys()];
  const loose = looseName(reference);
  const found = [
    indexes.filter((index) => reference && header[index]?.trim() === reference),
    indexes.filter((index) => loose && looseName(header[index] ?? "") === loose),
    indexes.filter((index) => `${index + 1}` === reference),
  ].find((matches) => matches.length > 0);
  return found?.length === 1 ? found[0] : undefined;
}

/**
 * @param {string[]} header
 * @param {number} index
 */
export const columnName = (header, index) => header[index]?.trim() || `Column ${index + 1}`;

/**
 * @param {string[]} header
 * @param {string} value It is among the choices as it is spelled, even if no column fits it.
 * @returns {Choices}
 */
function columnChoices(header, value) {
  const chosen = findColumn(header, value);
  /** @type {Choices} */
  const choices = header.map((_, index) => [
    index === chosen ? value : columnReference(header, index),
    columnName(header, index),
  ]);
  return value && chosen === undefined ? [...choices, [value, value]] : choices;
}

/**
 * The field for an option that names a column.
 * @param {Upload} upload
 * @param {string} name
 * @param {{hint?: string, repeats?: () => boolean}} [settings] If it repeats, an empty field follows the last.
 */
export function columnPicker({ draft, file }, name, { hint, repeats } = {}) {
  const element = h("div", "column-pickers");
  const selects = () => [...element.querySelectorAll("select")];

  /** @param {number} place */
  function addField(place) {
    const control = h("select", { name });
    control.oninput = () => draft.set({ [name]: selects().flatMap((select) => select.value || []) });
    const label = place === 0 ? optionLabel(name) : `${optionLabel(name)} ${place + 1}`;
    element.append(field(label, control, place === 0 ? hint : undefined));
  }

  function automatic() {
    const [meaning, preview] = [FIELDS[name], file.get()];
    if (!meaning) return "None";
    if (!preview || draft.value(name)) return "Automatic";
    const found = preview.fields[meaning];
    return `Automatic: ${found === undefined ? "none" : columnName(preview.header, found)}`;
  }

  function render() {
    const values = draft.values(name).filter(Boolean);
    if (values.length === 0 || repeats?.()) values.push("");
    while (element.children.length < values.length) addField(element.children.length);
    while (element.children.length > values.length) element.lastElementChild?.remove();
    element.hidden = !draft.applies(name);
    for (const [place, control] of selects().entries()) {
      const value = values[place] ?? "";
      /** @type {Choices} */
      const choices = [
        ["", place === 0 ? automatic() : "None"],
        ...columnChoices(file.get()?.header ?? [], value),
      ];
      // Replacing them would close the list while the user is looking through it.
      const shown = [...control.options].map((option) => [option.value, option.textContent]);
      if (JSON.stringify(shown) !== JSON.stringify(choices)) fill(control, options(choices));
      control.value = value;
    }
  }

  draft.watch(render);
  file.watch(render);
  return element;
}
