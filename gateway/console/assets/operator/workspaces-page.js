import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { input } from "../ui/forms.js";
import { badges, card, forbiddenPage, moment, page } from "../ui/layout.js";
import { pagedTable } from "../ui/tables.js";
import { refreshSwitcher } from "../workspaces/switcher.js";

const TITLE = "Workspaces";

/** @param {() => unknown} done */
function create(done) {
  const hint = "Up to 40 lower-case letters, digits and hyphens. It cannot be changed later.";
  /** @param {Values} values */
  const submit = ({ name }) => request("POST", "/workspaces", { json: { name } });
  formDialog(
    { title: "New workspace", label: "Create workspace", submit, done },
    input("name", "Name", { required: true, autocapitalize: "none", placeholder: "sales" }, hint),
  );
}

/**
 * @param {string} name
 * @param {() => unknown} done
 */
function deleteButton(name, done) {
  const ask = () =>
    confirmDialog({
      title: `Delete ${name}?`,
      text: "Its people are removed from it and signed out, its keys stop working, and its name can never be used again. Its links must be deleted first.",
      label: "Delete workspace",
      submit: () => request("DELETE", `/workspaces/${encodeURIComponent(name)}`),
      done,
    });
  return iconButton("trash", "Delete", ask);
}

/** @param {Visit} visit */
export function workspacesPage({ signal }) {
  const { operator, workspace: current } = session.me();
  if (!operator) return forbiddenPage(TITLE, "Only an operator can manage workspaces.");
  const mayChange = session.may("admin");

  function changed() {
    list.reload();
    refreshSwitcher();
  }
  /** @param {Api.Workspace} workspace */
  const nameCell = ({ name }) =>
    h("div", "row", h("span", "clip name", name), name === current && badges(["Current"]));
  /** @param {Api.Workspace} workspace */
  function buttons({ name }) {
    const deleted = name === current ? () => session.switchTo(null) : changed;
    return [
      name !== current && button("Switch to it", () => session.switchTo(name), { kind: "quiet" }),
      mayChange && name !== "default" && deleteButton(name, deleted),
    ];
  }
  /** @type {Column<Api.Workspace>[]} */
  const columns = [
    { label: "Name", kind: "main", cell: nameCell },
    { label: "Created", cell: ({ createdAt }) => moment(createdAt) },
    { label: "Actions", kind: "actions", cell: buttons },
  ];
  const list = pagedTable({
    path: "/workspaces",
    columns,
    id: ({ name }) => name,
    empty: () => null,
    signal,
  });
  const actions =
    mayChange && button("New workspace", () => create(changed), { icon: "plus", kind: "primary" });
  return page(
    { title: TITLE, lead: "Each team's links, people and keys, kept apart from the others'.", actions },
    card({}, list.element),
  );
}
