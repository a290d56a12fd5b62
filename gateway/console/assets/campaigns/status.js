/** @param {Api.Campaign} campaign */
export function campaignStatus({ deleting, paused, expiresAt }) {
  if (deleting) return "deleting";
  if (expiresAt && Date.parse(expiresAt) <= Date.now()) return "expired";
  return paused ? "paused" : "active";
}
