import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { capitalised, plural } from "../lib/format.js";
import { button, iconButton } from "../ui/buttons.js";
import { card, forbiddenPage, page } from "../ui/layout.js";
import { emptyState, loader } from "../ui/states.js";
import { growingTable } from "../ui/tables.js";
import { toast } from "../ui/toast.js";

const TITLE = "Dead letters";

/** @type {Column<Api.DeadLetter>[]} */
const COLUMNS = [
  { label: "Message", kind: "main", cell: ({ content }) => h("span", "name wrapped", capitalised(content)) },
  { label: "Queue", cell: ({ lane }) => lane },
  { label: "Reason", kind: "wrap", cell: ({ reason }) => capitalised(reason) },
];

/**
 * @param {Api.List<Api.DeadLetter>} letters
 * @param {AbortSignal} _signal
 * @param {() => Promise<void>} reload
 */
function render({ items }, _signal, reload) {
  if (items.length === 0) {
    return card({}, emptyState("check", "No dead letters", "The workers have given up on nothing."));
  }
  async function replay() {
    /** @type {Api.Replayed} */
    const { replayed } = await request("POST", "/dead-letters/replay");
    toast(`${plural(replayed, "message")} put back`);
    await reload();
  }
  const lead = "A replay does nothing twice: counted clicks stay counted once, and failed rows stay failed.";
  const actions = session.may("admin") && button("Replay all", replay, { icon: "play", kind: "primary" });
  return card({ title: "Messages", lead, actions }, growingTable(COLUMNS, items));
}

/** @param {Visit} visit */
export function deadLettersPage({ signal }) {
  if (!session.me().operator) return forbiddenPage(TITLE, "Only an operator can see dead letters.");
  const view = loader(signal, (signal) => request("GET", "/dead-letters", { signal }), render);
  const actions = iconButton("refresh", "Refresh", view.reload);
  const lead = "Messages that the workers gave up on. Up to 1,000 are listed.";
  return page({ title: TITLE, lead, actions }, view.element);
}
