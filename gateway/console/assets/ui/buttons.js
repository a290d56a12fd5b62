import { h } from "../lib/dom.js";
import { isAbort, messageOf } from "../lib/tasks.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @typedef {import("./icons.js").IconName} IconName */
/** @typedef {{icon?: IconName, kind?: "primary" | "danger" | "quiet"}} Look */

/**
 * Runs one action at a time. The button is not disabled meanwhile, which would cost it the focus.
 * @param {HTMLElement} control
 * @param {() => unknown} action
 * @param {(message: string) => void} onError
 */
export async function whileBusy(control, action, onError) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    if (!isAbort(error)) onError(messageOf(error));
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {string} label
 * @param {() => unknown} action Its failure is shown to the user.
 * @param {Look} [look]
 */
export function button(label, action, { icon: symbol, kind } = {}) {
  const element = h(
    "button",
    { type: "button", class: `button ${kind ?? ""}` },
    symbol && icon(symbol),
    label,
  );
  element.onclick = () => whileBusy(element, action, (message) => toast(message, { failed: true }));
  return element;
}

/**
 * @param {IconName} symbol
 * @param {string} label
 * @param {() => unknown} action
 */
export function iconButton(symbol, label, action) {
  const element = button("", action, { icon: symbol, kind: "quiet" });
  element.classList.add("square");
  return Object.assign(element, { title: label, ariaLabel: label });
}

/**
 * @param {string} label
 * @param {string} href
 * @param {Look} [look]
 */
export function linkButton(label, href, { icon: symbol, kind } = {}) {
  return h("a", { href, class: `button ${kind ?? ""}` }, symbol && icon(symbol), label);
}

/** @param {string} text */
export async function copy(text) {
  if (isSecureContext) {
    await navigator.clipboard.writeText(text);
  } else {
    // A console that is served over plain HTTP has no `navigator.clipboard`.
    const supply = (/** @type {ClipboardEvent} */ event) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", supply);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", supply);
    if (!copied) throw new Error("This browser does not allow copying. Select the text instead.");
  }
  toast("Copied");
}
