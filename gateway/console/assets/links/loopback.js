import { session } from "../api/session.js";
import { notice } from "../ui/states.js";

/** Warns before anyone sends out links that nobody else can open. */
export function loopbackNotice() {
  const { hostname, host } = new URL(session.me().baseUrl);
  if (!/^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)) return null;
  const text = `Links on ${host} open only on this computer. To send them to others, start the server with --base-url.`;
  return notice("info", text);
}
