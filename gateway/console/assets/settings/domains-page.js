import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { input, select, valuesOf } from "../ui/forms.js";
import { badges, card, clipped, page } from "../ui/layout.js";
import { emptyState, notice } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { toast } from "../ui/toast.js";
import { serverView } from "../workspaces/server-view.js";
import { workspaceChoices } from "../workspaces/switcher.js";
import { changedSettings, domainFields } from "./domain-fields.js";

/** @param {Api.Domain} domain */
const domainPath = ({ name }) => `/domains/${encodeURIComponent(name)}`;

/**
 * @param {() => unknown} changed
 * @param {AbortSignal} signal
 */
async function add(changed, signal) {
  const workspaces = await workspaceChoices(signal);
  const hint = "Its DNS must lead to this server.";
  /** @param {Values} values */
  const submit = (values) => request("POST", "/domains", { json: changedSettings({}, values) });
  /** @param {Api.Domain} domain */
  function done({ name, workspace }) {
    changed();
    // The list does not show it if it went to another workspace.
    toast(`Added ${name} to ${workspace}`);
  }
  formDialog(
    { title: "Add a domain", label: "Add domain", submit, done },
    input("name", "Domain", { required: true, placeholder: "go.example.com" }, hint),
    select("workspace", "Workspace", workspaces, session.me().workspace),
    domainFields(),
  );
}

/**
 * @param {Api.Domain} domain
 * @param {(domain: Api.Domain) => unknown} changed
 * @param {() => unknown} removed
 */
function domainActions(domain, changed, removed) {
  function edit() {
    const fields = domainFields(domain);
    const before = valuesOf(fields);
    /** @param {Values} values */
    const submit = (values) =>
      request("PATCH", domainPath(domain), { json: changedSettings(before, values) });
    formDialog({ title: `Edit ${domain.name}`, label: "Save", submit, done: changed }, fields);
  }
  const remove = () =>
    confirmDialog({
      title: "Remove this domain?",
      text: `The short links on ${domain.name} stop working.`,
      label: "Remove domain",
      submit: () => request("DELETE", domainPath(domain)),
      done: removed,
    });
  if (!session.may("admin") || (domain.default && !session.me().operator)) return null;
  return [iconButton("edit", "Edit", edit), !domain.default && iconButton("trash", "Remove", remove)];
}

/** @param {Api.Domain} domain */
const domainName = (domain) =>
  h("div", "row", h("span", "clip name", domain.name), domain.default && badges(["Default"]));

/** @param {Visit} visit */
export function domainsPage({ query, signal }) {
  const { operator, workspace } = session.me();
  const { isServer, viewSwitch } = serverView("domains", query);
  /** @type {Column<Api.Domain>[]} */
  const columns = [
    { label: "Domain", kind: "main", cell: domainName },
    { label: "Home page", cell: ({ rootUrl }) => (rootUrl ? clipped(rootUrl) : h("span", "muted", "None")) },
    { label: "Workspace", cell: (domain) => (domain.default ? "All" : domain.workspace) },
    {
      label: "Actions",
      kind: "actions",
      cell: (domain) => domainActions(domain, list.update, () => list.remove(domain)),
    },
  ];
  const empty = () => emptyState("globe", "No domains yet", "Links are made on the default domain.");
  // An operator is sent every workspace's.
  const only = (/** @type {Api.Domain} */ domain) =>
    isServer || domain.default || domain.workspace === workspace;
  const list = pagedTable({ path: "/domains", columns, id: (domain) => domain.name, only, empty, signal });
  const mayAdd = operator && session.may("admin");
  const addButton = button("Add domain", () => add(list.reload, signal), { icon: "plus", kind: "primary" });
  const actions = [viewSwitch, mayAdd && addButton];
  return page(
    { title: "Domains", lead: "The hosts that your short links begin with.", actions },
    card({}, list.element),
    !operator && notice("info", "To add a domain, ask whoever runs this server."),
  );
}
