// Form fields that show and set the draft's options. A control's name is its option's.

import { h } from "../lib/dom.js";
import { disclosure } from "../ui/forms.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

/**
 * @param {Element} element
 * @returns {Control[]}
 */
const controlsIn = (element) => [.../** @type {NodeListOf<Control>} */ (element.querySelectorAll("[name]"))];

/**
 * @param {Control} control
 * @returns {control is HTMLInputElement & {type: "checkbox"}}
 */
const isCheckbox = (control) => control.type === "checkbox";

/**
 * An earlier job can have values that the control does not offer, and they must not be hidden.
 * @param {Control} control
 * @param {string} value
 */
function show(control, value) {
  if (isCheckbox(control)) {
    control.checked = value === "true";
    return;
  }
  if (control.value === value) return;
  control.value = value;
  if (control.value === value) return;
  if (control instanceof HTMLSelectElement) control.append(h("option", { value }, value));
  else control.setAttribute("type", "text");
  control.value = value;
}

/**
 * Ties a field to its option. It is hidden in the modes that lack the option.
 * @param {Draft} draft
 * @param {HTMLElement} field
 */
export function bound(draft, field) {
  for (const control of controlsIn(field)) {
    control.addEventListener("input", () =>
      draft.set({ [control.name]: isCheckbox(control) && !control.checked ? "" : control.value }),
    );
    draft.watch(() => {
      control.disabled = field.hidden = !draft.applies(control.name);
      show(control, draft.value(control.name));
    });
  }
  return field;
}

/**
 * Folded fields. They unfold when one of them gets a value, so that no option is at work unseen.
 * @param {Draft} draft
 * @param {string} summary
 * @param {Child[]} children
 */
export function section(draft, summary, ...children) {
  const element = disclosure(summary, children);
  // A time zone nearly always has a value.
  const isFilled = (/** @type {Control} */ { name }) => name !== "timeZone" && draft.value(name) !== "";
  let hadValues = false;
  draft.watch(() => {
    const hasValues = controlsIn(element).some(isFilled);
    if (hasValues && !hadValues) element.open = true;
    hadValues = hasValues;
  });
  return element;
}

/**
 * Marks the controls of one option as needing attention, and no others. Returns the first of them.
 * @param {Element} form
 * @param {string | null | undefined} option
 */
export function markOption(form, option) {
  for (const control of controlsIn(form)) {
    control.ariaInvalid = control.name === option ? "true" : null;
    if (control.ariaInvalid) control.closest("details")?.setAttribute("open", "");
  }
  return controlsIn(form).find((control) => control.ariaInvalid);
}

/**
 * @param {Element} form
 * @param {string} option
 */
export function focusOption(form, option) {
  controlsIn(form)
    .find((control) => control.name === option)
    ?.focus();
}
