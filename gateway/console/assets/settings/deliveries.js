// What was sent to the receivers, and how they answered.

import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { address } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, dateTime } from "../lib/format.js";
import { iconButton } from "../ui/buttons.js";
import { dialog } from "../ui/dialogs.js";
import { segments } from "../ui/forms.js";
import { card, clipped, facts, moment, statusBadge, twoLines } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable, table } from "../ui/tables.js";
import { toast } from "../ui/toast.js";

/** @type {import("../ui/forms.js").Choices} */
const STATES = [
  ["", "All"],
  ["delivered", "Delivered"],
  ["pending", "Pending"],
  ["failed", "Failed"],
];

/** @param {Api.Attempt} attempt */
const answer = ({ status, error }) => error ?? `HTTP ${status}`;

/** @type {Column<Api.Attempt>[]} */
const ATTEMPT_COLUMNS = [
  { label: "Attempt", cell: (attempt) => dateTime(attempt.at) },
  { label: "Answer", kind: "wrap", cell: answer },
];

/** @param {Api.Delivery} delivery */
function showAttempts({ id, url, attempts, nextAttemptAt }) {
  const about = facts([
    ["Receiver", url],
    ["Webhook ID", h("code", {}, id)],
    ["Next attempt", nextAttemptAt && dateTime(nextAttemptAt)],
  ]);
  dialog("Delivery", about, attempts.length > 0 && card({}, table(ATTEMPT_COLUMNS, attempts)));
}

/** @param {Api.Delivery} delivery */
function summary({ url, attempts }) {
  const last = attempts.at(-1);
  return twoLines(h("span", "clip name", url), last && clipped(answer(last)));
}

/** @param {AbortSignal} signal */
export function deliveriesCard(signal) {
  let state = "";

  /** @param {Api.Delivery} delivery */
  async function resend(delivery) {
    await request("POST", `/webhooks/deliveries/${delivery.id}/resend`);
    list.update({ ...delivery, state: "pending" });
    toast("It is being sent again");
  }
  /** @param {Api.Delivery} delivery */
  const buttons = (delivery) => [
    iconButton("info", "Attempts", () => showAttempts(delivery)),
    session.may("admin") && iconButton("refresh", "Send again", () => resend(delivery)),
  ];
  /** @type {Column<Api.Delivery>[]} */
  const columns = [
    { label: "Receiver", kind: "main", cell: summary },
    { label: "Event", cell: ({ job, event }) => h("a", { href: address("jobs", job) }, event) },
    { label: "Attempts", kind: "number", cell: ({ attempts }) => count(attempts.length) },
    { label: "Status", cell: (delivery) => statusBadge(delivery.state) },
    { label: "Created", cell: (delivery) => moment(delivery.createdAt) },
    { label: "Actions", kind: "actions", cell: buttons },
  ];
  const text = "When a job ends, each endpoint gets a delivery. One that fails is tried again.";
  const list = pagedTable({
    path: "/webhooks/deliveries",
    query: () => ({ state }),
    columns,
    id: ({ id }) => id,
    empty: () => emptyState("layers", state ? `No ${state} deliveries` : "No deliveries yet", text),
    isChanging: (delivery) => delivery.state === "pending",
    signal,
  });
  const filter = segments("State", STATES, state, (chosen) => {
    state = chosen;
    list.reload();
  });
  return card(
    { title: "Deliveries", actions: [filter, iconButton("refresh", "Refresh", list.reload)] },
    list.element,
  );
}
