import { h } from "../lib/dom.js";

/** @param {string} text */
function inline(text) {
  return text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/** @param {string} text */
function block(text) {
  if (!text.startsWith("- ")) return h("p", {}, inline(text));
  const items = text.split(/^- /m).slice(1);
  return h(
    "ul",
    {},
    items.map((item) => h("li", {}, inline(item))),
  );
}

/**
 * The part of Markdown that the API's descriptions use: paragraphs, lists and code spans.
 * @param {string | undefined} text
 */
export const prose = (text) => text && h("div", "prose", text.split(/\n\s*\n/).map(block));
