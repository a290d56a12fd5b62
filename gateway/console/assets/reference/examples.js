// Example requests and answers: the document's own, or else put together from its schemas.

import { alternatives, resolve } from "./spec.js";

const MAX_DEPTH = 5;

/** @type {Record<string, unknown>} */
const STAND_INS = {
  string: "string",
  "date-time": "2031-04-03T12:00:00Z",
  integer: 0,
  number: 0,
  boolean: false,
};

/** @param {OpenApi.Schema} schema */
const givenExample = (schema) => schema.example ?? schema.examples?.[0];

/**
 * @param {OpenApi.Document} spec
 * @param {OpenApi.Schema} unresolved
 * @returns {unknown}
 */
function sample(spec, unresolved, depth = 0) {
  const schema = resolve(spec, unresolved);
  const given = givenExample(schema);
  if (given !== undefined) return given;
  const types = [schema.type, ...alternatives(schema).map(({ type }) => type)].flat();
  if (types.includes("null") || depth > MAX_DEPTH) return null;
  if (schema.enum) return schema.enum[0];
  if (schema.items) return [sample(spec, schema.items, depth + 1)];
  const properties = Object.entries(schema.properties ?? {}).filter(
    ([name, property]) => schema.required?.includes(name) || givenExample(property) !== undefined,
  );
  if (properties.length > 0) {
    return Object.fromEntries(
      properties.map(([name, property]) => [name, sample(spec, property, depth + 1)]),
    );
  }
  const [first] = alternatives(schema);
  if (first) return sample(spec, first, depth + 1);
  return STAND_INS[schema.format ?? ""] ?? STAND_INS[types[0] ?? ""] ?? {};
}

/**
 * @param {OpenApi.Document} spec
 * @param {string} type
 * @param {OpenApi.Media} media
 */
export function exampleText(spec, type, { example, examples = {}, schema }) {
  const isJson = /[/+]json$/.test(type);
  const fromSchema = schema && (isJson ? sample(spec, schema) : givenExample(schema));
  const value = example ?? Object.values(examples)[0]?.value ?? fromSchema;
  if (value === undefined) return undefined;
  return typeof value === "string" && !isJson ? value : JSON.stringify(value, null, 2);
}

/** @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/**
 * @param {OpenApi.Document} spec
 * @param {import("./spec.js").Entry} entry
 */
export function curlCommand(spec, { method, path, operation }) {
  const needed = (operation.parameters ?? []).filter(
    (parameter) => parameter.required && parameter.in === "query",
  );
  const query = needed.map(({ name }) => `${name}={${name}}`).join("&");
  const url = `${location.origin}${path}${query && "?"}${query}`.replace(/\{(\w+)\}/g, (_, name) =>
    name.toUpperCase(),
  );
  const verb = { GET: "", HEAD: "-I " }[method] ?? `-X ${method} `;
  const lines = [`curl ${verb}${quoted(url)}`];

  const security = operation.security ?? spec.security ?? [];
  if (security.some((schemes) => Object.keys(schemes).length > 0)) {
    lines.push('-H "Authorization: Bearer $LINKMILL_API_KEY"');
  }
  const [type, media] = Object.entries(operation.requestBody?.content ?? {})[0] ?? [];
  if (type && media) {
    const body = exampleText(spec, type, media);
    lines.push(`-H ${quoted(`Content-Type: ${type}`)}`, `--data-binary ${body ? quoted(body) : "@FILE"}`);
  }
  return lines.join(" \\\n  ");
}
