import { session } from "../api/session.js";
import { fill, h } from "../lib/dom.js";
import { latestOnly, messageOf } from "../lib/tasks.js";
import { loopbackNotice } from "../links/loopback.js";
import { forbiddenPage, page } from "../ui/layout.js";
import { notice } from "../ui/states.js";
import { dropZone } from "./drop-zone.js";
import { jobForm } from "./job-form.js";
import { openSource } from "./source.js";

const TITLE = "Shorten a file";
const STEPS = [
  [
    "Bring your list",
    "One row for each recipient, with a column of URLs. Other columns come back unchanged.",
  ],
  ["Check the columns", "With a recipient ID, everyone gets a link of their own, even to the same page."],
  ["See who clicked", "Download the same rows with their short links, and later with their clicks."],
];

/** @param {Visit} visit */
export function uploadPage({ query, signal }) {
  if (!session.may("write")) {
    return forbiddenPage(
      TITLE,
      "Making links needs a key with write access, on a server that takes changes.",
    );
  }
  const body = h("div", "stack");
  const nextSignal = latestOnly(signal);

  /** @param {string} [refusal] */
  function ask(refusal) {
    nextSignal();
    const steps = STEPS.map(([title, text]) => h("li", {}, h("strong", {}, title), h("p", "muted", text)));
    fill(body, refusal && notice("error", refusal), dropZone(take), h("ol", "steps", steps));
  }

  /** @param {File[]} files */
  function take([file, ...others]) {
    if (!file) return;
    if (others.length > 0) return ask("Drop one file at a time.");
    try {
      const source = openSource(file);
      fill(
        body,
        jobForm({ source, campaign: query.get("campaign"), onDiscard: () => ask(), signal: nextSignal() }),
      );
    } catch (error) {
      ask(messageOf(error));
    }
  }

  ask();
  return page(
    { title: TITLE, lead: "Turn a spreadsheet into short links, from ten rows to millions." },
    loopbackNotice(),
    body,
  );
}
