// One operation: what it takes, what it answers, and an example of each.

import { h } from "../lib/dom.js";
import { copy, iconButton } from "../ui/buttons.js";
import { curlCommand, exampleText } from "./examples.js";
import { prose } from "./prose.js";
import { fieldList, fieldRow, typeName } from "./schema.js";
import { nameOf } from "./spec.js";

const PLACES = { path: "In the path", query: "In the query", header: "Headers" };

/** @param {string} method */
export const methodBadge = (method) => h("span", `method ${method.toLowerCase()}`, method);

/**
 * @param {string} title
 * @param {string} text
 */
function listing(title, text) {
  const caption = h(
    "figcaption",
    {},
    title,
    iconButton("copy", "Copy", () => copy(text)),
  );
  return h("figure", "listing", caption, h("pre", { tabindex: 0 }, text));
}

/**
 * @param {OpenApi.Document} spec
 * @param {OpenApi.Body} body
 */
function contentOf(spec, { content = {} }) {
  return Object.entries(content).map(([type, { schema }]) => [
    h("p", "row", h("code", {}, type), schema && h("small", {}, typeName(schema))),
    schema && fieldList(spec, schema),
  ]);
}

/**
 * @param {OpenApi.Document} spec
 * @param {string} title
 * @param {OpenApi.Body | undefined} body
 */
function exampleOf(spec, title, body) {
  const texts = Object.entries(body?.content ?? {}).map(([type, media]) => exampleText(spec, type, media));
  const text = texts.find(Boolean);
  return text && listing(title, text);
}

/**
 * @param {OpenApi.Document} spec
 * @param {string} status
 * @param {OpenApi.Body} response
 */
function responseRow(spec, status, response) {
  const code = h("span", `badge ${status < "400" ? "good" : "bad"}`, status);
  const details = h("details", "response", h("summary", {}, code, prose(response.description)));
  // Most are never opened, and together they would be most of the page.
  const complete = () => {
    const headers = Object.entries(response.headers ?? {}).map(([name, header]) =>
      fieldRow(spec, { name, ...header }),
    );
    const body = response.content ? contentOf(spec, response) : h("p", "muted", "No body.");
    details.append(h("div", "stack", headers.length > 0 && h("dl", {}, headers), body));
  };
  details.addEventListener("toggle", complete, { once: true });
  return details;
}

/**
 * @param {OpenApi.Document} spec
 * @param {import("./spec.js").Entry} entry
 */
export function operationCard(spec, entry) {
  const { id, method, path, title, operation, outgoing } = entry;
  const { description, parameters = [], requestBody } = operation;
  const responses = Object.entries(operation.responses ?? {}).map(([status, response]) => {
    const shared = response.$ref ? spec.components?.responses?.[nameOf(response.$ref)] : undefined;
    return { status, response: shared ?? response };
  });

  const inputs = Object.entries(PLACES).map(([place, heading]) => {
    const rows = parameters
      .filter((parameter) => parameter.in === place)
      .map((field) => fieldRow(spec, field));
    return rows.length > 0 && [h("h4", {}, heading), h("dl", {}, rows)];
  });
  const body = requestBody && [
    h("h4", {}, "Body"),
    prose(requestBody.description),
    contentOf(spec, requestBody),
  ];
  const answers = responses.map(({ status, response }) => responseRow(spec, status, response));
  const [first] = responses;
  const needed = (operation.security ?? []).flatMap((schemes) => Object.values(schemes).flat());
  const scopes = needed.map((scope) => h("span", "badge", `Scope: ${scope}`));
  return h(
    "article",
    { class: "card operation", id },
    h(
      "header",
      {},
      h("div", "heading", h("h3", {}, title), scopes),
      h("p", "route", methodBadge(method), path),
    ),
    h("div", "stack", prose(description), inputs, body, h("h4", {}, "Responses"), h("div", {}, answers)),
    h(
      "div",
      "stack examples",
      outgoing
        ? exampleOf(spec, "What you receive", requestBody)
        : listing("Request", curlCommand(spec, entry)),
      first && exampleOf(spec, `Response ${first.status}`, first.response),
    ),
  );
}
