// The side bar and the main area, for the console and the API reference.

import { h } from "../lib/dom.js";
import { toggleTheme } from "../lib/theme.js";
import { button, iconButton } from "./buttons.js";

/** @param {string} href */
export function brand(href) {
  return h("a", { class: "brand", href }, h("img", { src: "/console/icon.svg", alt: "" }), "linkmill");
}

/**
 * @param {string} home
 * @param {HTMLElement} navigation
 * @param {Child} footer
 * @param {Child} [action]
 */
export function frame(home, navigation, footer, action) {
  const main = h("main", { tabindex: -1 });
  const skip = button("Skip to the content", () => main.focus());
  skip.classList.add("skip");

  // At phone width the navigation is folded away behind this button.
  const menu = iconButton("menu", "Menu", () => unfold(menu.ariaExpanded !== "true"));
  const unfold = (/** @type {boolean} */ open) => (menu.ariaExpanded = String(open));
  unfold(false);
  navigation.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")) unfold(false);
  });

  const theme = iconButton("theme", "Switch between light and dark", toggleTheme);
  const top = h("header", {}, brand(home), menu);
  const sidebar = h("aside", "sidebar", top, navigation, h("footer", {}, footer, theme, action));
  return { element: h("div", "frame", skip, sidebar, main), main };
}
