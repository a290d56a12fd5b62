import { address, go } from "../lib/address.js";
import { form, input } from "../ui/forms.js";
import { card, cardBody, page } from "../ui/layout.js";

export function recipientsPage() {
  const submit = (/** @type {Values} */ { ref = "" }) => go(address("recipients", ref.trim()));
  const hint = "Exactly as in your file's recipient ID column, or in a link's ref.";
  const lookUp = form({ label: "Look up", submit }, input("ref", "Recipient ID", { required: true }, hint));
  const lead = "See one person's links, clicks and conversions, or erase them.";
  return page({ title: "Recipients", lead }, card({}, cardBody(lookUp)));
}
