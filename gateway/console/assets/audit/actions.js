// The audit trail's actions, in plain words.

import { h } from "../lib/dom.js";
import { options } from "../ui/forms.js";

/** @type {Record<Api.AuditAction, string>} */
const ACTIONS = {
  "link.created": "Made a link",
  "link.edited": "Edited a link",
  "link.deleted": "Deleted a link",
  "job.submitted": "Started a job",
  "job.canceled": "Canceled a job",
  "job.deleted": "Deleted a job",
  "campaign.created": "Made a campaign",
  "campaign.edited": "Edited a campaign",
  "campaign.deleted": "Deleted a campaign",
  "domain.added": "Added a domain",
  "domain.edited": "Edited a domain",
  "domain.removed": "Removed a domain",
  "key.created": "Made an API key",
  "key.revoked": "Revoked an API key",
  "webhook.added": "Added a webhook endpoint",
  "webhook.edited": "Edited a webhook endpoint",
  "webhook.removed": "Removed a webhook endpoint",
  "webhook.secret_rotated": "Replaced a signing secret",
  "invitation.created": "Invited someone",
  "invitation.withdrawn": "Withdrew an invitation",
  "user.joined": "Joined",
  "user.edited": "Changed a role",
  "user.removed": "Took a role away",
  "user.password_link_created": "Made a link for a forgotten password",
  "user.password_set": "Set a password",
  "session.began": "Signed in",
  "export.links": "Exported links",
  "export.clicks": "Exported clicks",
  "export.results": "Downloaded a job's results",
  "export.backup": "Downloaded a backup",
  "recipient.erased": "Erased a recipient",
  "workspace.created": "Made a workspace",
  "workspace.deleted": "Deleted a workspace",
  "host.blocked": "Blocked a host",
  "host.unblocked": "Unblocked a host",
};

/** What comes before an action's dot. The API filters by that too. */
const KINDS = {
  link: "Links",
  job: "Jobs",
  campaign: "Campaigns",
  recipient: "Recipients",
  export: "Exports",
  user: "People",
  invitation: "Invitations",
  session: "Sessions",
  key: "API keys",
  domain: "Domains",
  webhook: "Webhooks",
  workspace: "Workspaces",
  host: "Blocklist",
};

/**
 * During an upgrade, a newer server can write actions that this console does not know.
 * @param {Api.AuditEntry} entry
 */
export const actionInWords = ({ action }) => ACTIONS[action] ?? action;

/** @param {string} chosen */
export function actionOptions(chosen) {
  const groups = Object.entries(KINDS).map(([kind, label]) => {
    const actions = Object.entries(ACTIONS).filter(([action]) => action.startsWith(`${kind}.`));
    const whole = actions.length > 1 && options([[kind, `${label}: any action`]], chosen);
    return h("optgroup", { label }, whole, options(actions, chosen));
  });
  return [options([["", "Any action"]]), groups];
}
