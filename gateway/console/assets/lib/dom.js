// Building elements. Text only ever becomes text nodes, so nothing that a user wrote is parsed as HTML.

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  return child ? [child] : [];
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] A string is the class.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  const entries = Object.entries(typeof attributes === "string" ? { class: attributes } : attributes);
  for (const [name, value] of entries) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  element.append(...nodes(children));
  return element;
}

/**
 * Replaces what an element holds. If the focus was in it, the control in the same place gets it.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const controls = () => [.../** @type {NodeListOf<HTMLElement>} */ (element.querySelectorAll("a, button"))];
  const focused = controls().findIndex((control) => control === document.activeElement);
  element.replaceChildren(...nodes(children));
  controls()[focused]?.focus({ preventScroll: true });
}

let lastId = 0;

export const uniqueId = () => `id-${++lastId}`;
