// How the file is read: its columns, charset and dates, with a preview that follows every change.

import { fill, h } from "../lib/dom.js";
import { TIME_ZONE } from "../lib/format.js";
import { latestOnly, messageOf } from "../lib/tasks.js";
import { fieldLabel } from "../links/fields.js";
import { checkbox, disclosure, field, options, select, valuesOf } from "../ui/forms.js";
import { card, cardBody } from "../ui/layout.js";
import { notice, skeleton } from "../ui/states.js";
import { previewTable } from "./preview-table.js";
import { remedyFor, sharedLinks, unclearDates } from "./remedies.js";

/** @typedef {import("../ui/forms.js").Choices} Choices */

/** The option that picks each field's column. */
const COLUMN_OPTIONS = {
  longUrl: "urlColumn",
  ref: "refColumn",
  key: "keyColumn",
  expiresAt: "expiresColumn",
};

/** @type {Choices} */
const CHARSETS = [
  ["", "Unicode (UTF-8)"],
  ["windows-1252", "Western European (Windows-1252)"],
  ["windows-1250", "Central European (Windows-1250)"],
  ["windows-1251", "Cyrillic (Windows-1251)"],
  ["windows-1253", "Greek (Windows-1253)"],
  ["windows-1254", "Turkish (Windows-1254)"],
  ["windows-1255", "Hebrew (Windows-1255)"],
  ["windows-1256", "Arabic (Windows-1256)"],
  ["macintosh", "Mac Roman"],
  ["shift_jis", "Japanese (Shift JIS)"],
  ["gb18030", "Simplified Chinese (GB18030)"],
  ["big5", "Traditional Chinese (Big5)"],
  ["euc-kr", "Korean (EUC-KR)"],
];

/** @type {Choices} */
const DATE_ORDERS = [
  ["", "Year first: 2031-12-31"],
  ["dmy", "Day first: 31/12/2031"],
  ["mdy", "Month first: 12/31/2031"],
];

/**
 * The server looks for a column by name first, so a number will not do if some column is called that.
 * @param {string[]} header
 * @returns {Choices}
 */
function columnChoices(header) {
  const looseNames = new Set(header.map((name) => name.replace(/[^\p{L}\p{N}]/gu, "")));
  return header.map((name, index) => {
    const number = `${index + 1}`;
    return [looseNames.has(number) && name ? name : number, name || `Column ${number}`];
  });
}

function columnPickers() {
  const pickers = Object.entries(COLUMN_OPTIONS).map(([meaning, name]) => {
    return { meaning, control: h("select", { name }, options([["", "Automatic"]])) };
  });

  /** @param {Api.Preview} preview */
  function offer({ header, fields }) {
    const columns = columnChoices(header);
    for (const { meaning, control } of pickers) {
      const found = columns[fields[meaning] ?? -1]?.[1] ?? "none";
      const automatic = control.value ? "Automatic" : `Automatic: ${found}`;
      fill(control, options([["", automatic], ...columns], control.value));
    }
  }
  const labelled = pickers.map(({ meaning, control }) => field(`${fieldLabel(meaning)} column`, control));
  return { element: h("div", "fields four", labelled), offer };
}

/**
 * @param {import("./source.js").Source} source
 * @param {() => Api.Query} otherOptions
 * @param {AbortSignal} pageSignal
 */
export function readingCard(source, otherOptions, pageSignal) {
  const nextSignal = latestOnly(pageSignal);
  const pickers = columnPickers();
  const trouble = h("div", { class: "trouble", tabindex: -1 });
  const rows = h("div", "loader", skeleton());
  const zones = [...new Set([TIME_ZONE, "UTC", ...Intl.supportedValuesOf("timeZone")])];
  const more = disclosure(
    "Character set and dates",
    h(
      "div",
      "fields four",
      select("charset", "Character set", CHARSETS),
      select("dateOrder", "Date order", DATE_ORDERS),
      select(
        "timeZone",
        "Time zone",
        zones.map((zone) => [zone, zone]),
      ),
    ),
  );
  const share = checkbox(
    "shareLinks",
    "Let rows with the same URL share one link. You cannot tell who clicked then.",
  );
  const lead = "The result has all your columns, and the short links beside them.";
  const element = card(
    { title: "Check the columns", lead },
    cardBody(trouble, pickers.element, rows, share, more),
  );

  /** @param {Api.Problem | null} problem */
  function report(problem) {
    const remedy = problem && remedyFor(problem);
    for (const control of element.querySelectorAll("select")) {
      control.ariaInvalid = control.name === remedy?.option ? "true" : null;
      if (control.ariaInvalid && more.contains(control)) more.open = true;
    }
    fill(trouble, remedy && notice("warning", h("strong", {}, remedy.advice), remedy.cause));
  }

  /** @returns {Promise<Api.Problem | null>} */
  async function load() {
    const signal = nextSignal();
    rows.ariaBusy = "true";
    try {
      const chosen = valuesOf(element);
      const preview = await source.preview({ ...otherOptions(), ...chosen }, signal);
      signal.throwIfAborted();
      if (preview.header.length > 0) pickers.offer(preview);
      fill(rows, preview.header.length > 0 && previewTable(preview));
      const problem = preview.problem ?? (chosen.dateOrder ? null : unclearDates(preview));
      report(problem ?? (chosen.shareLinks ? null : sharedLinks(preview)));
      return problem;
    } catch (error) {
      // Without a preview the file can still be sent, and the server checks it then.
      if (signal.aborted) return null;
      report(null);
      fill(rows, notice("error", h("strong", {}, "There is no preview."), messageOf(error)));
      return null;
    } finally {
      if (!signal.aborted) rows.ariaBusy = null;
    }
  }

  let latest = load();
  const refresh = () => (latest = load());
  element.addEventListener("change", refresh);
  return {
    element,
    refresh,
    /** What has to be settled before the file is sent. */
    problem: () => latest,
    /** @param {Api.Problem} problem */
    pointAt(problem) {
      report(problem);
      trouble.focus();
    },
  };
}
