// The options of the job that is being prepared: what it starts with, and what the user changed.

import { TIME_ZONE } from "../lib/format.js";
import { observable } from "../lib/observable.js";

/** @typedef {{like: Api.Job | null, campaign: string | null}} Start */
/** @typedef {ReturnType<typeof jobDraft>} Draft */

/** These describe the file, and stay when the mode changes. Each mode has its own of the others. */
const OF_THE_FILE = ["charset", "sheet", "timeZone", "dateOrder", "ignoreColumn"];

/** These tell of one file, or allow something once. */
const NOT_INHERITED = ["mode", "name", "charset", "newLinks", "undoEdits"];

/** An earlier job's other options made its links, and in an update they would undo later edits. */
const INHERITED_BY_UPDATE = [...OF_THE_FILE, "urlColumn", "refColumn", "expiresColumn", "message"];

/** @type {Record<string, string[]>} */
const NOT_IN_MODE = {
  create: ["undoEdits"],
  update: ["campaign", "campaignColumn", "keyPrefix", "maxSegments", "newLinks", "shareLinks"],
  import: ["to", "keyPrefix", "newLinks", "shareLinks", "undoEdits"],
};

/** @param {Api.Job | null} job */
const modeOf = (job) => job?.options?.mode ?? "create";

/**
 * @param {Options} options
 * @param {(name: string) => boolean} test
 */
const only = (options, test) => Object.fromEntries(Object.entries(options).filter(([name]) => test(name)));

/**
 * @param {Start} start
 * @param {string} mode
 * @param {boolean} isResults
 * @returns {Options}
 */
function startingOptions({ like, campaign }, mode, isResults) {
  if (!like && mode !== "update") return { campaign: campaign ?? "", timeZone: TIME_ZONE };
  // Without a time zone, an update reads a job's results in the zone of that job.
  if (!like) return isResults ? {} : { timeZone: TIME_ZONE };
  const given = Object.entries(like.options ?? {});
  const texts = given.map(([name, value]) => [name, Array.isArray(value) ? value : `${value ?? ""}`]);
  const inherited = only(Object.fromEntries(texts), (name) => !NOT_INHERITED.includes(name));
  const becomesUpdate = mode === "update" && modeOf(like) !== "update";
  return becomesUpdate ? only(inherited, (name) => INHERITED_BY_UPDATE.includes(name)) : inherited;
}

/** @param {Start} start */
export function jobDraft(start) {
  /** @type {{start: Start, mode: string, isResults: boolean, ofFile: Options, byMode: Record<string, Options>}} */
  const first = { start, mode: modeOf(start.like), isResults: false, ofFile: {}, byMode: {} };
  const state = observable(first);

  /** @param {string} name */
  const applies = (name) => !NOT_IN_MODE[state.get().mode]?.includes(name);

  /**
   * Inherited options are spelled out and `like` is not sent, so the job gets exactly what the form shows.
   * @returns {Options}
   */
  function options() {
    const { start, mode, isResults, ofFile, byMode } = state.get();
    return only({ ...startingOptions(start, mode, isResults), ...ofFile, ...byMode[mode], mode }, applies);
  }

  /** @param {string} name */
  const values = (name) => [options()[name] ?? []].flat();

  return {
    watch: state.watch,
    applies,
    options,
    values,
    /** @param {string} name */
    value: (name) => values(name)[0] ?? "",
    mode: () => state.get().mode,
    like: () => state.get().start.like,

    /** @param {string} name Whether it was set on this page, if only to nothing. */
    wasSet: (name) => name in (state.get().byMode[state.get().mode] ?? {}),

    /** @param {Options} changes */
    set(changes) {
      const { mode, ofFile, byMode } = state.get();
      const ofMode = { ...byMode[mode], ...only(changes, (name) => !OF_THE_FILE.includes(name)) };
      state.set({
        ...state.get(),
        ofFile: { ...ofFile, ...only(changes, (name) => OF_THE_FILE.includes(name)) },
        byMode: { ...byMode, [mode]: ofMode },
      });
    },

    /** @param {string} mode */
    setMode: (mode) => state.set({ ...state.get(), mode }),

    /** @param {boolean} isResults Whether the file is a job's results. */
    setIsResults(isResults) {
      if (isResults !== state.get().isResults) state.set({ ...state.get(), isResults });
    },

    /** @param {Api.Job} like Its options replace all that was chosen, but for the file's character set. */
    startFrom(like) {
      const ofFile = only(state.get().ofFile, (name) => name === "charset");
      state.set({ ...state.get(), start: { like, campaign: null }, mode: modeOf(like), ofFile, byMode: {} });
    },
  };
}
