import { h, uniqueId } from "../lib/dom.js";
import { button, copy, iconButton } from "./buttons.js";
import { form } from "./forms.js";

/**
 * Opens a modal dialog, which goes away when it is closed or the page is left.
 * @param {string} title
 * @param {Child[]} children
 */
export function dialog(title, ...children) {
  const heading = h("h2", { id: uniqueId() }, title);
  const element = h("dialog", { "aria-labelledby": heading.id }, heading, h("div", "stack", children));
  const dismiss = () => element.close();
  // Last in order, so that the dialog's first field gets the focus.
  element.append(iconButton("close", "Close", dismiss));
  addEventListener("hashchange", dismiss);
  element.addEventListener("close", () => {
    removeEventListener("hashchange", dismiss);
    element.remove();
  });
  document.body.appendChild(element).showModal();
  return element;
}

/**
 * A form in a dialog. It stays open until `submit` succeeds.
 * @template T
 * @param {object} options
 * @param {string} options.title
 * @param {string} options.label
 * @param {"primary" | "danger"} [options.kind]
 * @param {(values: Values) => Promise<T>} options.submit
 * @param {(result: T) => unknown} options.done Runs once the dialog has given the focus back.
 * @param {Child[]} children
 */
export function formDialog({ title, label, kind, submit, done }, ...children) {
  const cancel = button("Cancel", () => element.close());
  /** @param {Values} values */
  async function finish(values) {
    const result = await submit(values);
    element.close();
    done(result);
  }
  const element = dialog(title, form({ label, kind, submit: finish, beside: cancel }, children));
}

/**
 * Asks before something that cannot be undone.
 * @template T
 * @param {{title: string, text: string, label: string, submit: () => Promise<T>, done: (result: T) => unknown}} options
 */
export function confirmDialog({ text, ...options }) {
  formDialog({ ...options, kind: "danger" }, h("p", "muted", text));
}

/**
 * @param {string} title
 * @param {string} text
 * @param {string} secret
 * @param {Child} [more]
 */
export function secretDialog(title, text, secret, more) {
  const copyButton = button("Copy", () => copy(secret), { icon: "copy", kind: "primary" });
  return dialog(
    title,
    h("p", "muted", text),
    h("code", "secret", secret),
    h("div", "form-actions", more, copyButton),
  );
}
