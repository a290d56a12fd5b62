// The console's own addresses: `#/section/id?query`.

/** @param {Api.Query} query Blank values are left out, and a list repeats its name. */
export function queryString(query) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values].flat().map((value) => ({ name, value })),
  );
  const given = pairs.filter(({ value }) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given.map(({ name, value }) => [name, `${value}`]))}` : "";
}

/**
 * @param {string} section
 * @param {string} [id]
 * @param {Api.Query} [query]
 */
export function address(section, id = "", query = {}) {
  return `#/${section}${id && "/"}${encodeURIComponent(id)}${queryString(query)}`;
}

/** @param {string} hash */
export function parseAddress(hash) {
  const [, section = "", id = "", search] = /^#?\/?([^/?]*)\/?([^?]*)(.*)$/.exec(hash) ?? [];
  const query = new URLSearchParams(search);
  try {
    return { section, id: decodeURIComponent(id), query };
  } catch {
    return { section, id, query };
  }
}

/** @param {string} to */
export const go = (to) => location.assign(to);

/**
 * Changes the address without showing another page, and without a step in the history.
 * @param {string} to
 * @param {unknown} [state] Kept with the history entry.
 */
export const replaceAddress = (to, state = null) => history.replaceState(state, "", to);
