import { session } from "../api/session.js";
import { button } from "../ui/buttons.js";
import { forbiddenPage, page } from "../ui/layout.js";
import { deliveriesCard } from "./deliveries.js";
import { endpointsCard, showSecret } from "./endpoints.js";

const TITLE = "Webhooks";

/** @param {Visit} visit */
export function webhooksPage({ signal }) {
  if (!session.has("admin")) return forbiddenPage(TITLE, "Managing webhooks needs admin access.");
  const show = () => showSecret("/webhooks/secret", "the deliveries to a job's own webhook URL");
  const actions = button("Callback secret", show, { icon: "key" });
  return page(
    {
      title: TITLE,
      lead: "Signed messages to your own systems when a job ends or a link is clicked.",
      actions,
    },
    endpointsCard(signal),
    deliveriesCard(signal),
  );
}
