// The preview, which follows every change of the options, and what stands in the job's way.

import { fill, h } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { latestOnly, messageOf, sleep } from "../lib/tasks.js";
import { button } from "../ui/buttons.js";
import { card, cardBody } from "../ui/layout.js";
import { notice, skeleton } from "../ui/states.js";
import { outcome } from "./outcome.js";
import { lacksPage } from "./pages.js";
import { remedyFor } from "./remedies.js";

const TYPING_PAUSE_MILLISECONDS = 250;

/**
 * The server fails such dates row by row. Asking first spares the user a second upload.
 * @param {Api.Preview} preview
 */
const unclearDate = ({ failures }) => failures.find((row) => row.error?.code === "date_ambiguous")?.error;

/**
 * @param {Upload} upload
 * @param {object} options
 * @param {import("./source.js").Source} options.source
 * @param {(option?: string | null) => HTMLElement | undefined} options.mark Marks an option's control, and returns it.
 * @param {() => void} options.onNoUrls
 */
export function previewCard(upload, { source, mark, onNoUrls }) {
  const { draft, file } = upload;
  const nextSignal = latestOnly(upload.signal);
  const trouble = h("div", { class: "trouble", tabindex: -1 });
  const rows = h("div", "loader outcome", skeleton());

  /** @param {Api.Problem | null} problem */
  function report(problem) {
    const remedy = problem && remedyFor(problem, upload);
    const control = mark(remedy?.option);
    if (!remedy) return fill(trouble);
    const actions = h(
      "div",
      "row",
      control && button("Go to the field", () => control.focus()),
      remedy.actions?.map(([label, run]) => button(label, run)),
    );
    fill(trouble, notice("warning", h("strong", {}, remedy.advice), capitalised(problem.message), actions));
  }

  /** @param {Api.Preview} preview */
  function show(preview) {
    // An option that is refused before the file is read says nothing of its columns.
    if (preview.header.length > 0 || preview.sheets.length > 0) file.set(preview);
    const problem = preview.problem ?? (draft.value("dateOrder") ? null : unclearDate(preview)) ?? null;
    const lacksUrls = problem?.code === "column_missing" && problem.field === "urlColumn";
    const isUndecided = draft.mode() === "create" && !draft.wasSet("to") && !draft.value("urlColumn");
    if (lacksUrls && isUndecided) onNoUrls();
    if (lacksPage(draft)) {
      // The server was asked without the page, so only what it says of reading the file holds.
      report(problem?.code === "not_utf8" || problem?.field === "sheet" ? problem : null);
      const missing =
        draft.values("to").length > 1 ? "each link's label and page" : "the page that the links lead to";
      fill(rows, cardBody(h("p", "muted", `Enter ${missing}, and the first rows appear here.`)));
    } else {
      report(problem);
      fill(rows, outcome(preview));
    }
    return problem;
  }

  /**
   * @param {number} pause
   * @returns {Promise<Api.Problem | null>}
   */
  async function load(pause) {
    const signal = nextSignal();
    rows.ariaBusy = "true";
    try {
      await sleep(pause);
      signal.throwIfAborted();
      const preview = await source.preview(draft.options(), signal);
      signal.throwIfAborted();
      return show(preview);
    } catch (error) {
      // Without a preview the file can still be sent, and the server checks it then.
      if (signal.aborted) return null;
      report(null);
      fill(rows, cardBody(notice("error", h("strong", {}, "There is no preview."), messageOf(error))));
      return null;
    } finally {
      if (!signal.aborted) rows.ariaBusy = null;
    }
  }

  /** @type {Promise<Api.Problem | null> | undefined} */
  let latest;
  draft.watch(() => (latest = load(latest ? TYPING_PAUSE_MILLISECONDS : 0)));

  const lead = "Nothing is made or changed until you start the job.";
  return {
    element: card({ title: "Preview", lead }, trouble, rows),
    /** What has to be settled before the file is sent. */
    problem: () => latest,
    /** @param {Api.Problem} problem */
    pointAt(problem) {
      report(problem);
      trouble.focus();
    },
  };
}
