// Reading an OpenAPI document.

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} method
 * @property {string} path For a webhook, its name.
 * @property {string} title
 * @property {OpenApi.Operation} operation
 * @property {boolean} outgoing Whether it is a webhook, which the server sends.
 */

/** @typedef {{name: string, description?: string, entries: Entry[]}} Group */

const METHODS = ["get", "head", "post", "put", "patch", "delete"];

/**
 * @param {OpenApi.Paths} paths
 * @param {boolean} outgoing
 * @returns {Entry[]}
 */
function entriesOf(paths, outgoing) {
  return Object.entries(paths).flatMap(([path, item]) =>
    METHODS.flatMap((method) => {
      const operation = item[method];
      if (!operation) return [];
      const id = `${method} ${path}`.replace(/\W+/g, "-").replace(/-$/, "");
      const title = operation.summary?.replace(/\.$/, "") ?? path;
      return [{ id, method: method.toUpperCase(), path, title, operation, outgoing }];
    }),
  );
}

/**
 * The operations by their first tag, in the document's order of tags.
 * @param {OpenApi.Document} spec
 */
export function operationGroups({ tags = [], paths, webhooks = {} }) {
  /** @type {Map<string, Group>} */
  const groups = new Map(tags.map((tag) => [tag.name, { ...tag, entries: [] }]));
  for (const entry of [...entriesOf(paths, false), ...entriesOf(webhooks, true)]) {
    const name = entry.operation.tags?.[0] ?? (entry.outgoing ? "Sent to you" : "Other");
    const group = groups.get(name) ?? { name, entries: [] };
    const isAlias = group.entries.some(({ title }) => title === entry.title);
    group.entries.push(isAlias ? { ...entry, title: `The same, at ${entry.path}` } : entry);
    groups.set(name, group);
  }
  return [...groups.values()].filter((group) => group.entries.length > 0);
}

/** @param {string} reference */
export const nameOf = (reference) => reference.slice(reference.lastIndexOf("/") + 1);

/** @param {OpenApi.Schema} schema */
export const alternatives = (schema) => schema.oneOf ?? schema.anyOf ?? [];

/**
 * A schema with its reference followed, its `allOf` merged and a `null` alternative dropped.
 * @param {OpenApi.Document} spec
 * @param {OpenApi.Schema} schema
 * @returns {OpenApi.Schema}
 */
export function resolve(spec, { $ref, allOf = [], ...own }) {
  const named = $ref ? spec.components?.schemas?.[nameOf($ref)] : undefined;
  const real = alternatives(own).filter(({ type }) => type !== "null");
  const parts = [named ?? {}, ...allOf, ...(real.length === 1 ? real : [])];
  const resolved = parts.map((part) => (Object.keys(part).length > 0 ? resolve(spec, part) : part));
  return [...resolved, own].reduce((all, part) => ({
    ...all,
    ...part,
    properties: { ...all.properties, ...part.properties },
    required: [...(all.required ?? []), ...(part.required ?? [])],
  }));
}
