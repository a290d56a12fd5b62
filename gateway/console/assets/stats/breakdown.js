// Where clicks came from, as ranked bars.

import { fill, h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { card, clipped } from "../ui/layout.js";

const FIRST = 5;
const REGIONS = new Intl.DisplayNames("en", { type: "region" });
const PLACEHOLDERS = new Map([
  ["(unknown)", "Unknown"],
  ["(direct)", "Direct, SMS or email"],
  ["(other)", "All others"],
]);

/** @param {string} code */
export const countryName = (code) => (/^[A-Z]{2}$/.test(code) && REGIONS.of(code)) || code;

/**
 * @param {string} title
 * @param {Api.Share[]} shares Most first.
 * @param {(name: string) => string} [describe]
 */
export function breakdown(title, shares, describe = String) {
  const total = shares.reduce((sum, share) => sum + share.clicks, 0);

  /** @param {Api.Share} share */
  function bar({ name, clicks }) {
    const label = clipped(PLACEHOLDERS.get(name) ?? describe(name));
    const item = h("li", {}, label, h("strong", {}, count(clicks)), h("small", {}, percent(clicks / total)));
    item.style.setProperty("--share", `${(100 * clicks) / total}%`);
    return item;
  }

  const list = h("ol", "shares", shares.slice(0, FIRST).map(bar));
  function toggle() {
    const expand = list.childElementCount <= FIRST;
    fill(list, (expand ? shares : shares.slice(0, FIRST)).map(bar));
    more.textContent = expand ? "Fewer" : `All ${shares.length}`;
  }
  const more = button(`All ${shares.length}`, toggle, { kind: "quiet" });
  return card({ title, actions: shares.length > FIRST && more }, list);
}
