import { fill, h, uniqueId } from "../lib/dom.js";
import { whileBusy } from "./buttons.js";
import { notice } from "./states.js";
import { toast } from "./toast.js";

const TYPING_PAUSE_MILLISECONDS = 250;

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  control.id = uniqueId();
  const help = hint && h("small", { id: uniqueId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div", "field", h("label", { for: control.id }, label), control, help);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {Attributes} [attributes]
 * @param {string} [hint]
 */
export function input(name, label, attributes = {}, hint) {
  return field(label, h("input", { name, autocomplete: "off", spellcheck: "false", ...attributes }), hint);
}

/**
 * @param {HTMLInputElement} box
 * @param {AbortSignal} signal
 * @param {() => unknown} listener
 */
export function onTypingPause(box, signal, listener) {
  let timer = 0;
  box.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || listener(), TYPING_PAUSE_MILLISECONDS);
  };
}

/** @typedef {[value: string, label: string][]} Choices */

/**
 * @param {Choices} choices
 * @param {string} [chosen]
 */
export function options(choices, chosen) {
  return choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
}

/**
 * @param {string} name
 * @param {string} label
 * @param {Choices} choices
 * @param {string} [chosen]
 */
export function select(name, label, choices, chosen) {
  return field(label, h("select", { name }, options(choices, chosen)));
}

/**
 * @param {string} name
 * @param {string} label
 */
export function checkbox(name, label, checked = false) {
  return h("label", "checkbox", h("input", { type: "checkbox", name, value: "true", checked }), label);
}

/**
 * A row of radio buttons that look like one switch.
 * @param {string} label
 * @param {Choices} choices
 * @param {string} chosen
 * @param {(value: string) => void} onChange
 */
export function segments(label, choices, chosen, onChange) {
  const name = uniqueId();
  const radio = (/** @type {string} */ value) =>
    h("input", { type: "radio", name, value, checked: value === chosen, onchange: () => onChange(value) });
  return h(
    "div",
    { class: "segments", role: "radiogroup", "aria-label": label },
    choices.map(([value, text]) => h("label", {}, radio(value), text)),
  );
}

/**
 * Moves a switch that `segments` made.
 * @param {Element} element
 * @param {string} chosen
 */
export function showSegment(element, chosen) {
  for (const radio of element.querySelectorAll("input")) radio.checked = radio.value === chosen;
}

/**
 * @param {string} summary
 * @param {Child[]} children
 */
export function disclosure(summary, ...children) {
  const details = h("details", "disclosure", h("summary", {}, summary), h("div", "stack", children));
  // The browser cannot point at a wrong value that is folded away.
  details.addEventListener("invalid", () => (details.open = true), { capture: true });
  return details;
}

/**
 * The values of the controls inside an element.
 * @param {Element} element
 * @returns {Values}
 */
export function valuesOf(element) {
  /** @type {NodeListOf<HTMLInputElement>} */
  const controls = element.querySelectorAll("input[name]:not([type=radio]), select[name], textarea[name]");
  const value = (/** @type {HTMLInputElement} */ control) =>
    control.type === "checkbox" && !control.checked ? "" : control.value;
  return Object.fromEntries([...controls].map((control) => [control.name, value(control)]));
}

/**
 * A form that shows why its submission failed, and keeps what was typed.
 * @param {object} options
 * @param {string} options.label
 * @param {(values: Values) => unknown} options.submit
 * @param {"primary" | "danger"} [options.kind]
 * @param {Child} [options.beside] Goes before the submit button.
 * @param {Child} children
 */
export function form({ label, submit, kind = "primary", beside }, children) {
  const failure = h("div", "form-failure");
  const send = h("button", `button ${kind}`, label);
  const element = h("form", "stack", children, failure, h("div", "form-actions", beside, send));
  element.onsubmit = (event) => {
    event.preventDefault();
    fill(failure);
    whileBusy(
      send,
      () => submit(valuesOf(element)),
      (message) => {
        // Its dialog may have been closed while it waited.
        if (!element.isConnected) return toast(message, { failed: true });
        fill(failure, notice("error", message));
        failure.scrollIntoView({ block: "nearest" });
      },
    );
  };
  return element;
}
