// Buttons that put a `{column}` into a template.

import { fill, h } from "../lib/dom.js";
import { button } from "../ui/buttons.js";
import { columnReference } from "./columns.js";

/**
 * @param {Upload} upload
 * @param {object} options
 * @param {string} options.label
 * @param {() => HTMLInputElement | HTMLTextAreaElement | undefined} options.target
 * @param {() => string[]} [options.others] Names that come before the columns'.
 */
export function placeholderButtons({ draft, file }, { label, target, others }) {
  const element = h("div", { class: "row placeholders", role: "group", "aria-label": label });
  let shown = "";

  /** @param {string} placeholder */
  function insert(placeholder) {
    const control = target();
    if (!control) return;
    control.setRangeText(placeholder, control.selectionStart ?? 0, control.selectionEnd ?? 0, "end");
    control.focus();
    control.dispatchEvent(new Event("input"));
  }

  function render() {
    const header = file.get()?.header ?? [];
    const names = [...(others?.() ?? []), ...header.map((_, index) => columnReference(header, index))];
    const placeholders = [...new Set(names)].map((name) => `{${name}}`);
    if (placeholders.join() === shown) return;
    shown = placeholders.join();
    const buttons = placeholders.map((placeholder) => button(placeholder, () => insert(placeholder)));
    fill(element, h("small", {}, "Insert"), buttons);
  }

  draft.watch(render);
  file.watch(render);
  return element;
}
