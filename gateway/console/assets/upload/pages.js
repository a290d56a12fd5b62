// The option `to`: the pages that all rows lead to, with a label each if there are several.

import { fill, h } from "../lib/dom.js";
import { button, iconButton } from "../ui/buttons.js";
import { field } from "../ui/forms.js";
import { placeholderButtons } from "./placeholders.js";

/** @typedef {{label: string, template: string}} Page */

/**
 * @param {import("./draft.js").Draft} draft
 * @returns {Page[]}
 */
export function pagesOf(draft) {
  return draft.values("to").map((text) => {
    const [, label = "", template = text] = /^([^:/.?{=]*)=(.*)$/s.exec(text) ?? [];
    return { label, template };
  });
}

/**
 * Whether a page or its label is still to be typed.
 * @param {import("./draft.js").Draft} draft
 */
export function lacksPage(draft) {
  const pages = pagesOf(draft);
  return pages.some(({ label, template }) => !template.trim() || (!label && pages.length > 1));
}

/** @param {Page[]} pages */
const toOption = (pages) => pages.map(({ label, template }) => (label ? `${label}=${template}` : template));

/** @param {Upload} upload */
export function pageFields(upload) {
  const { draft } = upload;
  const list = h("div", "stack");
  /** @type {Page[]} */
  let pages = [];
  /** @type {HTMLInputElement | undefined} */
  let lastUsed;

  /**
   * @param {Page} page
   * @param {keyof Page} part
   * @param {Attributes} attributes
   */
  function partInput(page, part, attributes) {
    const control = h("input", {
      value: page[part],
      autocomplete: "off",
      spellcheck: "false",
      ...attributes,
    });
    control.oninput = () => {
      page[part] = control.value;
      draft.set({ to: toOption(pages) });
    };
    return control;
  }

  /**
   * @param {Page} page
   * @param {number} index
   */
  function row(page, index) {
    const several = pages.length > 1;
    const number = several ? ` ${index + 1}` : "";
    const placeholder = "https://shop.example.com/offer";
    const template = partInput(page, "template", {
      name: "to",
      required: true,
      pattern: ".*\\S.*",
      inputmode: "url",
      placeholder,
    });
    template.onfocus = () => (lastUsed = template);
    lastUsed = template;
    const label = partInput(page, "label", {
      class: "label-input",
      required: several,
      pattern: "[a-z][a-z0-9_]*",
      title: "Small letters, digits and _, beginning with a letter",
      placeholder: index === 0 ? "hero" : "unsubscribe",
    });
    const remove = () => {
      const others = pages.filter((other) => other !== page);
      draft.set({ to: toOption(others) });
    };
    return h(
      "div",
      "template",
      (several || page.label) && field(`Label${number}`, label),
      field(`Page${number}`, template),
      several && iconButton("close", `Remove link${number}`, remove),
    );
  }

  function add() {
    draft.set({ to: [...draft.values("to"), ""] });
    [...list.querySelectorAll("input")].find((control) => !control.value)?.focus();
  }

  const element = h(
    "div",
    "stack",
    list,
    placeholderButtons(upload, { label: "Insert into the page", target: () => lastUsed }),
    button("Add a link to each row", add, { icon: "plus", kind: "quiet" }),
  );
  draft.watch(() => {
    element.hidden = draft.values("to").length === 0;
    // What is being typed is in the fields already.
    if (JSON.stringify(toOption(pages)) === JSON.stringify(draft.values("to"))) return;
    pages = pagesOf(draft);
    fill(list, pages.map(row));
  });
  return element;
}
