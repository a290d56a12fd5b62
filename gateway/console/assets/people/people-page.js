import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { button } from "../ui/buttons.js";
import { badges, card, forbiddenPage, moment, page } from "../ui/layout.js";
import { emptyState } from "../ui/states.js";
import { pagedTable } from "../ui/tables.js";
import { serverView } from "../workspaces/server-view.js";
import { personButtons } from "./actions.js";
import { invitationsCard, invite, inviteOperator } from "./invitations.js";

const TITLE = "People";

/**
 * @param {Api.User} user
 * @param {boolean} isServer
 */
function roleBadges({ operator, role, roles }, isServer) {
  const everywhere = Object.entries(roles).map(([workspace, role]) => `${sentence(role)} in ${workspace}`);
  const here = role ? [sentence(role)] : [];
  return badges([...(operator ? ["Operator"] : []), ...(isServer ? everywhere : here)]);
}

/** @param {Visit} visit */
export function peoplePage({ query, signal }) {
  if (!session.has("admin")) return forbiddenPage(TITLE, "Managing people needs admin access.");
  const me = session.me();
  const mayChange = session.may("admin");
  const { isServer, viewSwitch } = serverView("people", query);
  const invitations = invitationsCard(isServer, signal);

  // Loading again also shows at once if someone has just ended their own session.
  function changed() {
    people.reload();
    invitations.reload();
  }
  /** @param {Api.User} user */
  const name = ({ email }) =>
    h("div", "row", h("span", "clip name", email), email === me.email && badges(["You"]));
  /** @type {Column<Api.User>[]} */
  const columns = [
    { label: "Person", kind: "main", cell: name },
    { label: isServer ? "Roles" : "Role", cell: (user) => roleBadges(user, isServer) },
    { label: "Password", cell: ({ hasPassword }) => (hasPassword ? "Set" : "None: uses the provider") },
    { label: "Joined", cell: ({ createdAt }) => moment(createdAt) },
    {
      label: "Actions",
      kind: "actions",
      cell: (user) => mayChange && personButtons(user, isServer, changed),
    },
  ];
  const people = pagedTable({
    path: "/users",
    query: () => ({ all: isServer }),
    columns,
    id: ({ email }) => email,
    empty: () => emptyState("people", "Nobody here yet", "Invite a colleague, and send them the link."),
    signal,
  });

  const [label, ask] = isServer ? ["Invite an operator", inviteOperator] : ["Invite", invite];
  const inviteButton = button(label, () => ask(invitations.reload), { icon: "plus", kind: "primary" });
  const lead = isServer ? "Everyone who can sign in to this server." : `Who has a role in ${me.workspace}.`;
  return page(
    { title: TITLE, lead, actions: [viewSwitch, mayChange && inviteButton] },
    card({ title: "Members" }, people.element),
    invitations.element,
  );
}
