// The picked file: what to do with it, and its first rows.

import { fill, h } from "../lib/dom.js";
import { fileSize } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { field, options, segments, showSegment } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { card, cardBody, twoLines } from "../ui/layout.js";
import { askForEarlierJob, likeNotice } from "./earlier-job.js";
import { fileTable } from "./file-table.js";

/** @type {import("../ui/forms.js").Choices} */
const MODES = [
  ["create", "New links"],
  ["update", "Update links"],
  ["import", "Import"],
];

/** @type {Record<string, string>} */
const MODE_HINTS = {
  create: "Each row gets a short link.",
  update:
    "Each row names one of your short links, and changes its destination, tags, expiry or other settings.",
  import:
    "Keeps the keys and click counts of an export from Bitly, Dub, Kutt, Rebrandly, Shlink, Sink or YOURLS.",
};

/** @param {Upload} upload */
function sheetPicker({ draft, file }) {
  const control = h("select", { name: "sheet" });
  control.oninput = () => draft.set({ sheet: control.value });
  const element = h("div", "fields", field("Sheet", control));
  function render() {
    const [chosen, preview] = [draft.value("sheet"), file.get()];
    const names = [...new Set([...(preview?.sheets ?? []), chosen])].filter(Boolean);
    const found = !chosen && preview?.problem?.field !== "sheet" && preview?.sheet;
    element.hidden = names.length < 2 && !chosen;
    fill(
      control,
      options([["", found ? `Automatic: ${found}` : "Automatic"]]),
      options(
        names.map((name) => [name, name]),
        chosen,
      ),
    );
  }
  draft.watch(render);
  file.watch(render);
  return element;
}

/**
 * @param {Upload} upload
 * @param {File} picked
 * @param {() => void} onDiscard
 */
export function fileCard(upload, picked, onDiscard) {
  const { draft, file } = upload;
  const modes = segments("What to do", MODES, draft.mode(), draft.setMode);
  const modeHint = h("p", "muted");
  const origin = h("div", "loader");
  const rows = h("div", "loader");

  draft.watch(() => {
    const like = draft.like();
    showSegment(modes, draft.mode());
    fill(modeHint, MODE_HINTS[draft.mode()]);
    fill(origin, like && likeNotice(like));
  });
  file.watch(() => {
    const preview = file.get();
    fill(rows, preview && preview.header.length > 0 && fileTable(preview, draft));
  });

  const heading = h(
    "div",
    "picked",
    h("span", "emblem", icon("file")),
    twoLines(h("strong", "clip", picked.name), fileSize(picked.size)),
    button("Change", onDiscard),
  );
  const earlier = button("Reuse a job's options", () => askForEarlierJob(upload), {
    icon: "layers",
    kind: "quiet",
  });
  const purpose = h("div", "heading", h("div", "row", modes, modeHint), earlier);
  return card({}, cardBody(heading, purpose, origin, sheetPicker(upload), rows));
}
