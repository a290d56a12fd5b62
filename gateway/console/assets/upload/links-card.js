// Where the links lead and whose they are, with all other options folded away below.

import { h } from "../lib/dom.js";
import { segments, showSegment } from "../ui/forms.js";
import { card } from "../ui/layout.js";
import { campaignField } from "../ui/pickers.js";
import { columnPicker } from "./columns.js";
import { bound } from "./controls.js";
import { messageSection } from "./message.js";
import { columnsSection, readingSection, settingsSection, tagsSection } from "./more-options.js";
import { pageFields } from "./pages.js";

/** @type {import("../ui/forms.js").Choices} */
const DESTINATIONS = [
  ["column", "A column of URLs"],
  ["page", "One page for all rows"],
];

/** @param {import("./draft.js").Draft} draft */
export const usePage = (draft) => draft.set({ to: [""], urlColumn: [] });

/** @param {Upload} upload */
export function linksCard(upload) {
  const { draft, signal } = upload;
  const choose = (/** @type {string} */ kind) => (kind === "page" ? usePage(draft) : draft.set({ to: [] }));
  const kinds = segments("Where the links lead", DESTINATIONS, "column", choose);
  const switcher = h("div", "row", h("span", "muted", "They lead to"), kinds);
  const urlColumns = h(
    "div",
    "column-pickers",
    columnPicker(upload, "urlColumn", {
      hint: "Pick several for several links in a row.",
      repeats: () => draft.mode() !== "import",
    }),
  );
  const lead = h(
    "p",
    "muted",
    "What you set here applies to every link in the file. A field that you leave empty changes nothing.",
  );

  draft.watch(() => {
    const hasPage = draft.values("to").length > 0;
    showSegment(kinds, hasPage ? "page" : "column");
    switcher.hidden = !draft.applies("to");
    // A job from the command line can have both.
    urlColumns.hidden = hasPage && !draft.value("urlColumn");
    lead.hidden = draft.mode() !== "update";
  });

  const basics = h(
    "div",
    "fields",
    urlColumns,
    columnPicker(upload, "refColumn", { hint: "Gives everyone a link of their own." }),
    bound(draft, campaignField(signal)),
  );
  const sections = [messageSection, tagsSection, columnsSection, settingsSection, readingSection];
  return card(
    { title: "The links" },
    h(
      "div",
      "padded stack sections",
      lead,
      switcher,
      pageFields(upload),
      basics,
      sections.map((make) => make(upload)),
    ),
  );
}
