// The API reference, rendered from the OpenAPI file.

import { fill, h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { applyTheme } from "../lib/theme.js";
import { linkButton } from "../ui/buttons.js";
import { frame } from "../ui/frame.js";
import { page } from "../ui/layout.js";
import { loader } from "../ui/states.js";
import { methodBadge, operationCard } from "./operation.js";
import { prose } from "./prose.js";
import { schemaCard } from "./schema.js";
import { operationGroups } from "./spec.js";

const SOURCE = "/api/openapi.json";

/** @returns {Promise<OpenApi.Document>} */
async function fetchSpec() {
  const response = await fetch(SOURCE);
  if (!response.ok) throw new Error(`${SOURCE} answered with status ${response.status}.`);
  return response.json();
}

/** @param {import("./spec.js").Group[]} groups */
function contents(groups) {
  const list = h("div");
  const search = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the operations" });

  function show() {
    const wanted = search.value.trim().toLowerCase();
    const sections = groups.map(({ name, entries }) => {
      const links = entries
        .filter(({ method, path, title }) => `${method} ${path} ${title}`.toLowerCase().includes(wanted))
        .map(({ id, method, title }) =>
          h("a", { href: `#${id}`, title }, methodBadge(method), h("span", "clip", title)),
        );
      return links.length > 0 && [h("p", "nav-heading", sentence(name)), links];
    });
    fill(list, sections.some(Boolean) ? sections : h("p", "nav-heading", "No operation matches"));
  }

  search.oninput = show;
  show();
  return h(
    "nav",
    { "aria-label": "Operations", class: "contents" },
    search,
    list,
    h("a", { href: "#schemas" }, "Schemas"),
  );
}

/** @param {OpenApi.Document} spec */
function render(spec) {
  const groups = operationGroups(spec);
  const { element, main } = frame("/api/docs", contents(groups), linkButton("Open the console", "/console"));
  const sections = groups.map(({ name, description, entries }) => {
    const cards = entries.map((entry) => operationCard(spec, entry));
    return h("section", "stack chapter", h("h2", {}, sentence(name)), prose(description), cards);
  });
  const schemas = Object.entries(spec.components?.schemas ?? {}).map((entry) => schemaCard(spec, ...entry));
  const lead = `${spec.info.title} ${spec.info.version}`;
  fill(
    main,
    page(
      { title: "API reference", lead, actions: linkButton("openapi.json", SOURCE, { icon: "download" }) },
      prose(spec.info.description),
      sections,
      h("section", { class: "stack chapter", id: "schemas" }, h("h2", {}, "Schemas"), schemas),
    ),
  );
  element.classList.add("reference");
  fill(document.body, element);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
  return null;
}

applyTheme();
fill(document.body, h("main", "centered", loader(new AbortController().signal, fetchSpec, render).element));
