import { hasCode, request } from "../api/client.js";
import { session } from "../api/session.js";
import { h } from "../lib/dom.js";
import { form } from "../ui/forms.js";
import { card, cardBody, forbiddenPage, page } from "../ui/layout.js";
import { toast } from "../ui/toast.js";
import { emailField, newPasswordFields, newPasswordIn, passwordField } from "./fields.js";

const TITLE = "Your password";

/** @param {Values} values */
async function change(values) {
  const json = { email: values.email, password: values.password, newPassword: newPasswordIn(values) };
  try {
    session.begin(await request("POST", "/session/password", { json }));
  } catch (cause) {
    throw hasCode(cause, "unauthorized") ? new Error("The current password is wrong.", { cause }) : cause;
  }
  toast("Your password is changed");
}

export function passwordPage() {
  const { email } = session.me();
  if (!email) return forbiddenPage(TITLE, "You have signed in with an API key, which has no password.");
  const hint = "If you only sign in through your company, you have none here: change it there.";
  const fields = [
    emailField({ value: email, readonly: true }),
    passwordField("Current password", {}, hint),
    newPasswordFields(),
  ];
  return page(
    { title: TITLE, lead: "Changing it signs you out in every other browser." },
    h("div", "one-form", card({}, cardBody(form({ label: "Change password", submit: change }, fields)))),
  );
}
