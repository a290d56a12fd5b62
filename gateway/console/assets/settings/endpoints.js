// The receivers that are told of every job, or of clicks.

import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { button, iconButton } from "../ui/buttons.js";
import { confirmDialog, formDialog, secretDialog } from "../ui/dialogs.js";
import { checkbox, input } from "../ui/forms.js";
import { card, statusBadge, twoLines } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { clickProgress } from "./click-progress.js";

/** @type {[type: Api.EventType, label: string][]} */
const EVENTS = [
  ["job.completed", "When a job completes"],
  ["job.failed", "When a job fails"],
  ["job.canceled", "When a job is canceled"],
  ["link.clicked", "When people click links"],
];

/**
 * Shows the secret that the resource at `path` has now, and offers to replace it.
 * @param {string} path
 * @param {string} signed What it signs.
 */
export async function showSecret(path, signed) {
  /** @type {{secret: string}} */
  const { secret } = await request("GET", path);
  function rotate() {
    shown.close();
    confirmDialog({
      title: "Replace this secret?",
      text: "For one more day, deliveries carry the old secret's signature as well.",
      label: "Replace secret",
      submit: () => request("POST", `${path}/rotate`),
      done: () => showSecret(path, signed),
    });
  }
  const text = `It signs ${signed}. Any Standard Webhooks library can check them with it.`;
  const shown = secretDialog(
    "Signing secret",
    text,
    secret,
    session.may("admin") && button("Replace", rotate),
  );
}

/** @param {Api.Endpoint} endpoint */
const endpointPath = ({ id }) => `/webhooks/${id}`;

/** @param {Api.Endpoint} endpoint */
const showEndpointSecret = (endpoint) =>
  showSecret(endpointPath(endpoint), `the deliveries to ${endpoint.url}`);

/**
 * @param {Api.Endpoint | null} endpoint Null for a new one.
 * @param {(saved: Api.Endpoint) => unknown} done
 */
function edit(endpoint, done) {
  /** @param {Values} values */
  async function submit(values) {
    const json = { url: values.url, events: EVENTS.map(([type]) => type).filter((type) => values[type]) };
    if (json.events.length === 0) throw new Error("Pick at least one event.");
    return endpoint
      ? request("PATCH", endpointPath(endpoint), { json })
      : request("POST", "/webhooks", { json });
  }
  const url = {
    type: "url",
    required: true,
    value: endpoint?.url,
    placeholder: "https://crm.example.com/hooks",
  };
  const boxes = EVENTS.map(([type, label]) =>
    checkbox(type, label, endpoint?.events.includes(type) ?? type !== "link.clicked"),
  );
  const [title, label] = endpoint ? ["Edit endpoint", "Save"] : ["Add an endpoint", "Add endpoint"];
  formDialog({ title, label, submit, done }, input("url", "URL", url), boxes);
}

/**
 * @param {Api.Endpoint} endpoint
 * @param {(endpoint: Api.Endpoint) => unknown} changed
 * @param {() => unknown} removed
 */
function changeButtons(endpoint, changed, removed) {
  const { disabled, url } = endpoint;
  const toggle = () =>
    request("PATCH", endpointPath(endpoint), { json: { disabled: !disabled } }).then(changed);
  const remove = () =>
    confirmDialog({
      title: "Delete this endpoint?",
      text: `${url} gets no more webhooks.`,
      label: "Delete endpoint",
      submit: () => request("DELETE", endpointPath(endpoint)),
      done: removed,
    });
  return [
    iconButton("edit", "Edit", () => edit(endpoint, changed)),
    iconButton(disabled ? "play" : "pause", disabled ? "Enable" : "Disable", toggle),
    iconButton("trash", "Delete", remove),
  ];
}

/** @param {AbortSignal} signal */
export function endpointsCard(signal) {
  const mayChange = session.may("admin");
  /** @param {Api.Endpoint} endpoint */
  const buttons = (endpoint) => [
    iconButton("key", "Signing secret", () => showEndpointSecret(endpoint)),
    mayChange && changeButtons(endpoint, list.update, () => list.remove(endpoint)),
  ];
  /** @type {Column<Api.Endpoint>[]} */
  const columns = [
    {
      label: "URL",
      kind: "main",
      cell: (endpoint) => [
        twoLines(h("span", "clip name", endpoint.url), endpoint.events.join(", ")),
        clickProgress(endpoint),
      ],
    },
    { label: "Status", cell: ({ disabled }) => statusBadge(disabled ? "disabled" : "active") },
    { label: "Actions", kind: "actions", cell: buttons },
  ];
  const empty = () =>
    emptyState(
      "bolt",
      "No endpoints yet",
      "Add one, and your own system hears when a job ends or a link is clicked.",
    );
  const list = pagedTable({
    path: "/webhooks",
    columns,
    id: ({ id }) => id,
    empty,
    isChanging: ({ clicks }) => Boolean(clicks),
    signal,
  });

  const add = () =>
    edit(null, (created) => {
      list.reload();
      return showEndpointSecret(created);
    });
  const actions = mayChange && button("Add endpoint", add, { icon: "plus", kind: "primary" });
  return card({ title: "Endpoints", actions }, list.element);
}
