// A link's status in words, with its cause.

/** @type {Record<Api.Link["status"], string>} */
const REASONS = {
  active: "",
  scheduled: "it has not started yet",
  paused: "it is paused",
  expired: "it has expired",
  used_up: "it has no clicks left",
  blocked: "its destination is on the blocklist",
  deleted: "it is being deleted",
  domain_removed: "its domain has been removed",
};

/** @param {Api.Link} link */
export const linkStatus = ({ status, statusCause }) =>
  statusCause === "campaign" ? `campaign_${status}` : status;

/**
 * Empty if it redirects.
 * @param {Api.Link} link
 */
export const whyNotWorking = ({ status, statusCause }) =>
  statusCause === "campaign" ? REASONS[status].replace("it", "its campaign") : REASONS[status];
