// Schemas, as lists of fields.

import { h } from "../lib/dom.js";
import { prose } from "./prose.js";
import { alternatives, nameOf, resolve } from "./spec.js";

/** @param {string} name */
const anchor = (name) => `schema-${name}`;

/**
 * @param {OpenApi.Schema} schema
 * @returns {Child}
 */
export function typeName(schema) {
  if (schema.$ref) return h("a", { href: `#${anchor(nameOf(schema.$ref))}` }, nameOf(schema.$ref));
  /** @param {string} type */
  function describe(type) {
    if (type === "array" && schema.items) return ["array of ", typeName(schema.items)];
    const values = schema.additionalProperties;
    if (type === "object" && typeof values === "object") return ["map to ", typeName(values)];
    return type === "string" && schema.format ? `string (${schema.format})` : type;
  }
  const types = [schema.type ?? (schema.allOf ? "object" : [])].flat().map(describe);
  return [...types, ...alternatives(schema).map(typeName)].map((name, index) => [index > 0 && " or ", name]);
}

/** @param {OpenApi.Schema} schema */
function constraints({ enum: values, minimum, maximum, pattern }) {
  const parts = [
    values && [
      "One of ",
      values.map((value, index) => [index > 0 && ", ", h("code", {}, String(value))]),
      ". ",
    ],
    Boolean(minimum) && `At least ${minimum}. `,
    maximum !== undefined && `At most ${maximum}. `,
    pattern && ["Matches ", h("code", {}, pattern), "."],
  ];
  return parts.some(Boolean) && h("p", {}, parts);
}

/**
 * A parameter, a header or a property.
 * @param {OpenApi.Document} spec
 * @param {{name: string, schema?: OpenApi.Schema, description?: string, required?: boolean}} field
 */
export function fieldRow(spec, { name, schema = {}, description, required }) {
  const resolved = resolve(spec, schema);
  return h(
    "div",
    "field-row",
    h("dt", {}, h("strong", {}, name), h("small", {}, typeName(schema)), required && h("em", {}, "required")),
    h("dd", {}, prose(description ?? resolved.description), constraints(resolved)),
  );
}

/**
 * @param {OpenApi.Document} spec
 * @param {OpenApi.Schema} schema
 */
export function fieldList(spec, schema) {
  const { properties = {}, required = [] } = resolve(spec, schema);
  const rows = Object.entries(properties).map(([name, schema]) =>
    fieldRow(spec, { name, schema, required: required.includes(name) }),
  );
  return rows.length > 0 && h("dl", {}, rows);
}

/**
 * @param {OpenApi.Document} spec
 * @param {string} name
 * @param {OpenApi.Schema} schema
 */
export function schemaCard(spec, name, schema) {
  const heading = h("div", "row", h("h3", {}, name), h("small", {}, typeName(schema)));
  const about = [prose(schema.description), constraints(schema), fieldList(spec, schema)];
  return h("article", { class: "card padded stack", id: anchor(name) }, heading, about);
}
