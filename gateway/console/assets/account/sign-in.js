import { hasCode, request } from "../api/client.js";
import { session } from "../api/session.js";
import { fill, h } from "../lib/dom.js";
import { button } from "../ui/buttons.js";
import { checkbox, form, input } from "../ui/forms.js";
import { focusFirstField, loadScreen, showCardScreen } from "../ui/screen.js";
import { notice } from "../ui/states.js";
import { emailField, passwordField } from "./fields.js";
import { findProvider, providerButton } from "./provider.js";

const WRONG_KEY = "This key is wrong, expired or revoked. Check that all of it was copied.";
const WRONG_PASSWORD = "The address or the password is wrong.";
const LOSSES = {
  ended: "Your session has ended. Sign in again.",
  cookieDropped:
    "This browser has not kept the session's cookie. Allow cookies for this site, and try again.",
};

/** @param {Values} values */
async function signIn({ remember, ...proof }) {
  try {
    session.begin(await request("POST", "/session", { json: { ...proof, remember: Boolean(remember) } }));
  } catch (cause) {
    if (!hasCode(cause, "unauthorized")) throw cause;
    throw new Error(proof.key ? WRONG_KEY : WRONG_PASSWORD, { cause });
  }
}

/** A form for a password, which can be swapped for one for a key. */
function forms() {
  const element = h("div", "stack");

  /** @param {boolean} usesKey */
  function show(usesKey) {
    const fields = usesKey
      ? input("key", "API key", { type: "password", required: true, autofocus: true })
      : [emailField({ autofocus: true }), passwordField("Password")];
    const remember = checkbox("remember", "Stay signed in on this device");
    const swap = button(usesKey ? "Use a password" : "Use an API key", () => show(!usesKey), {
      kind: "quiet",
    });
    fill(element, form({ label: "Sign in", submit: signIn }, [fields, remember]), swap);
    focusFirstField(element);
  }

  show(false);
  return element;
}

/**
 * @param {AbortSignal} signal
 * @param {string | null} providerFailure
 */
export function signInScreen(signal, providerFailure) {
  const loss = session.loss();
  const footnote = [
    "For an invitation, or if you have forgotten your password, ask an admin for a link. ",
    "If you run this server, its first start printed one. ",
    h("a", { href: "/api/docs" }, "API reference"),
  ];
  loadScreen(signal, findProvider, (providerUrl) =>
    showCardScreen(
      { title: "Sign in", lead: "Shorten links, and see who clicked them.", footnote },
      loss && notice("warning", LOSSES[loss]),
      providerFailure && notice("error", providerFailure),
      providerUrl && [providerButton(providerUrl), h("p", "divider", "or")],
      forms(),
    ),
  );
}
