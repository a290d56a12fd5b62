import { ApiError, request } from "./api/client.js";
import { session } from "./api/session.js";
import { h } from "./lib/dom.js";
import { checkbox, form, input } from "./ui/forms.js";
import { brand } from "./ui/frame.js";
import { notice } from "./ui/states.js";

const WRONG_KEY = "This key is wrong, expired or revoked. Check that all of it was copied.";

/** @param {Values} values */
async function signIn({ key = "", remember }) {
  key = key.trim();
  // Anything else cannot be put in a header.
  if (!/^[ -~]+$/.test(key)) throw new Error(WRONG_KEY);
  try {
    await request("GET", "/me", { key });
  } catch (error) {
    throw error instanceof ApiError && error.code === "unauthorized" ? new Error(WRONG_KEY) : error;
  }
  session.begin(key, Boolean(remember));
}

export function signInPage() {
  document.title = "Sign in · linkmill";
  const key = { type: "password", required: true, autofocus: true, autocomplete: "current-password" };
  return h(
    "main",
    "centered",
    brand("/console"),
    h(
      "section",
      "card padded stack",
      h("div", {}, h("h1", {}, "Sign in"), h("p", "muted", "Shorten links, and see who clicked them.")),
      session.wasRefused() && notice("warning", "Your key no longer works. Sign in with another."),
      form({ label: "Sign in", submit: signIn }, [
        input("key", "API key", key),
        checkbox("remember", "Stay signed in on this device"),
      ]),
    ),
    h(
      "p",
      "muted footnote",
      "No key yet? Ask whoever runs this server. If that is you, its first start printed how to sign in. ",
      h("a", { href: "/api/docs" }, "API reference"),
    ),
  );
}
