import { request } from "../api/client.js";
import { session } from "../api/session.js";
import { address, go } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { formDialog } from "../ui/dialogs.js";
import { input } from "../ui/forms.js";
import { card, moment, page, statusBadge } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { uploadButton } from "../upload/upload-button.js";
import { campaignStatus } from "./status.js";

/** @param {Api.Campaign} campaign */
function clickRate({ links, clickedLinks }) {
  const rate = links && Math.min(clickedLinks / links, 1);
  return h("span", "gauge", h("progress", { value: rate, "aria-hidden": "true" }), percent(rate));
}

/** @type {Column<Api.Campaign>[]} */
const COLUMNS = [
  {
    label: "Campaign",
    kind: "main",
    cell: ({ name }) => h("a", { href: address("campaigns", name), class: "clip name" }, name),
  },
  { label: "Links", kind: "number", cell: (campaign) => count(campaign.links) },
  { label: "Clicks", kind: "number", cell: (campaign) => count(campaign.clicks) },
  { label: "Click rate", cell: clickRate },
  { label: "Status", cell: (campaign) => statusBadge(campaignStatus(campaign)) },
  { label: "Created", cell: (campaign) => moment(campaign.createdAt) },
];

function create() {
  formDialog(
    {
      title: "New campaign",
      label: "Create campaign",
      submit: (json) => request("POST", "/campaigns", { json }),
      done: (/** @type {Api.Campaign} */ { name }) => go(address("campaigns", name)),
    },
    input("name", "Name", { required: true, placeholder: "Spring sale" }, "It cannot be changed later."),
  );
}

/** @param {Visit} visit */
export function campaignsPage({ signal }) {
  const text = "Name a campaign when you shorten a file, and see here how many recipients clicked.";
  const empty = () => emptyState("flag", "No campaigns yet", text, uploadButton());
  const list = pagedTable({ path: "/campaigns", columns: COLUMNS, id: ({ name }) => name, empty, signal });
  const actions = session.may("write") && button("New campaign", create, { icon: "plus", kind: "primary" });
  const lead = "Links that were sent together, and how many of them were ever clicked.";
  return page({ title: "Campaigns", lead, actions }, card({}, list.element));
}
