import { request } from "../api/client.js";
import { fill, h } from "../lib/dom.js";
import { latestOnly, sleep } from "../lib/tasks.js";
import { button } from "./buttons.js";
import { errorState, skeleton } from "./states.js";

const PAGE = 50;
const REFRESH_MILLISECONDS = 2000;

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T} item
 */
function cells(columns, item) {
  return columns.map(({ label, cell, kind }) => h("td", { class: kind, "data-label": label }, cell(item)));
}

/**
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 */
export function table(columns, items) {
  const heads = columns.map(({ label, kind }) =>
    h("th", { class: kind, scope: "col" }, h("span", {}, label)),
  );
  const rows = items.map((item) => h("tr", {}, cells(columns, item)));
  return h("div", "scroll", h("table", "list", h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows)));
}

/**
 * A list that is loaded already, of which the user asks for more rows.
 * @template T
 * @param {Column<T>[]} columns
 * @param {T[]} items
 * @param {number} [first] How many rows are shown at the start.
 */
export function growingTable(columns, items, first = PAGE) {
  let shown = first;
  const frame = table(columns, items.slice(0, shown));
  function showMore() {
    const rows = items.slice(shown, shown + PAGE).map((item) => h("tr", {}, cells(columns, item)));
    frame.querySelector("tbody")?.append(...rows);
    shown += PAGE;
    if (shown >= items.length) fill(footer);
  }
  const footer = h("div", "table-footer", items.length > shown && button("Show more", showMore));
  return h("div", {}, frame, footer);
}

/**
 * One of the API's lists, a page at a time.
 * @template T
 * @param {object} options
 * @param {string} options.path
 * @param {() => Api.Query} [options.query]
 * @param {Column<T>[]} options.columns
 * @param {(item: T) => unknown} [options.id] Without it, no two rows count as the same.
 * @param {(item: T) => boolean} [options.only] For a filter that the API does not have.
 * @param {() => Child} options.empty
 * @param {(item: T) => boolean} [options.isChanging] While this holds for a row, the first page is refreshed.
 * @param {AbortSignal} options.signal
 */
export function pagedTable({
  path,
  query,
  columns,
  id = (item) => item,
  only = () => true,
  empty,
  isChanging,
  signal: pageSignal,
}) {
  const frame = table(columns, []);
  const footer = h("div", "table-footer");
  const searching = h(
    "p",
    { class: "searching", role: "status" },
    "Still searching. Matches appear as they are found.",
  );
  const nextSignal = latestOnly(pageSignal);
  /** @type {Map<unknown, {item: T, row: HTMLElement}>} */
  const shown = new Map();
  /** @type {string | null} */
  let cursor = null;

  /** @type {(cursor: string | null, signal: AbortSignal) => Promise<Api.List<T>>} */
  const fetchPage = (cursor, signal) =>
    request("GET", path, { query: { ...query?.(), limit: PAGE, cursor }, signal });

  /** @param {T} item */
  function add(item) {
    if (shown.has(id(item))) return;
    const row = h("tr", {}, cells(columns, item));
    shown.set(id(item), { item, row });
    frame.querySelector("tbody")?.append(row);
    frame.hidden = false;
  }

  /** @param {T} item */
  function update(item) {
    const entry = shown.get(id(item));
    if (!entry || JSON.stringify(entry.item) === JSON.stringify(item)) return;
    entry.item = item;
    fill(entry.row, cells(columns, item));
  }

  /** @param {T} item */
  function remove(item) {
    shown.get(id(item))?.row.remove();
    shown.delete(id(item));
    settle();
  }

  function settle() {
    frame.hidden = shown.size === 0;
    fill(footer, cursor ? button("Show more", loadMore) : shown.size === 0 && empty());
  }

  async function loadMore() {
    const signal = nextSignal();
    const wanted = shown.size + PAGE;
    try {
      // A filtered page may be short or empty, and still not be the last.
      for (;;) {
        const list = await fetchPage(cursor, signal);
        signal.throwIfAborted();
        list.items.filter(only).forEach(add);
        cursor = list.nextCursor;
        if (!cursor || shown.size >= wanted) return settle();
        if (!searching.isConnected) fill(footer, searching);
      }
    } catch (error) {
      if (!signal.aborted) fill(footer, errorState(error, loadMore));
    }
  }

  function reload() {
    for (const { row } of shown.values()) row.remove();
    shown.clear();
    cursor = null;
    frame.hidden = true;
    fill(footer, skeleton());
    return loadMore();
  }

  async function keepFresh() {
    while (!pageSignal.aborted) {
      await sleep(REFRESH_MILLISECONDS);
      if (![...shown.values()].some(({ item }) => isChanging?.(item))) continue;
      // A failed refresh leaves the rows as they are, until the next.
      const list = await fetchPage(null, pageSignal).catch(() => null);
      list?.items.forEach(update);
    }
  }

  reload();
  if (isChanging) keepFresh();
  return { element: h("div", {}, frame, footer), reload, update, remove };
}
