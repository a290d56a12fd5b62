// What can be done for one recipient.

import { request } from "../api/client.js";
import { address, go } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { fromLocalInput, plural } from "../lib/format.js";
import { toSmallestUnit } from "../lib/money.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialogs.js";
import { input } from "../ui/forms.js";
import { notice } from "../ui/states.js";
import { toast } from "../ui/toast.js";
import { recipientPath } from "./locate.js";

/** @param {Values} values */
function revenueOf({ amount, currency }) {
  if (!amount) return {};
  if (!currency) throw new Error("An amount needs its currency.");
  const code = currency.toUpperCase();
  return { amount: toSmallestUnit(amount, code), currency: code };
}

/**
 * @param {string} ref
 * @param {() => unknown} added
 */
export function addConversionButton(ref, added) {
  /** @param {Values} values */
  async function submit(values) {
    const { id, name, time } = values;
    const item = { id, ref, name: name || null, time: fromLocalInput(time), ...revenueOf(values) };
    const { created } = await request("POST", "/conversions", { json: { items: [item] } });
    if (!created) throw new Error(`There is a conversion with the ID “${id}” already. It stays as it was.`);
  }
  function done() {
    toast("Conversion added");
    added();
  }
  const currency = { pattern: "[A-Za-z]{3}", title: "Three letters, such as EUR", placeholder: "EUR" };
  const ask = () =>
    formDialog(
      { title: "Add a conversion", label: "Add conversion", submit, done },
      h("p", "muted", "It is credited to this recipient's last click in the 30 days before it."),
      h(
        "div",
        "fields",
        input("id", "ID", { required: true }, "Your own, such as an order's number."),
        input("name", "Name", { placeholder: "purchase" }),
        input("amount", "Amount", { type: "number", step: "any", placeholder: "49.90" }),
        input("currency", "Currency", currency),
        input("time", "Time", { type: "datetime-local" }, "Empty for now."),
      ),
    );
  return button("Add conversion", ask, { icon: "plus" });
}

/** @param {string} ref */
export function eraseButton(ref) {
  async function ask() {
    // The page may be old, and the warning must count the links that would go now.
    /** @type {Api.Recipient} */
    const { links } = await request("GET", recipientPath(ref));
    if (!element.isConnected) return;
    const stop = links.length === 1 ? "stops" : "stop";
    const loss = links.length
      ? `This deletes their ${plural(links.length, "link")}, which ${stop} working in messages already sent.`
      : "They have no links to delete.";
    formDialog(
      {
        title: `Erase “${ref}”?`,
        label: "Erase recipient",
        kind: "danger",
        submit: () => request("DELETE", recipientPath(ref)),
        done: (/** @type {Api.Job} */ job) => go(address("jobs", job.id)),
      },
      notice("warning", `${loss} Their rows in jobs are blanked. It cannot be undone.`),
      h("p", "muted", "The links' keys, anonymous clicks, totals and earlier backups stay."),
    );
  }
  const element = button("Erase", ask, { icon: "trash" });
  return element;
}
