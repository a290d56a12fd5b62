import { session } from "../api/session.js";
import { address, replaceAddress } from "../lib/address.js";
import { linkButton } from "../ui/buttons.js";
import { page } from "../ui/layout.js";
import { exportButton } from "./export.js";
import { linkTable } from "./link-table.js";

/** @param {Visit} visit */
export function linksPage({ query, signal }) {
  const create =
    session.may("write") && linkButton("New link", address(""), { icon: "plus", kind: "primary" });
  // Going back from a link then returns to the same search.
  const onSearch = (/** @type {string} */ q) => replaceAddress(address("links", "", { q }));
  return page(
    { title: "Links", lead: "Every short link in this workspace.", actions: [exportButton(), create] },
    linkTable({ search: query.get("q") ?? "", onSearch, signal }),
  );
}
