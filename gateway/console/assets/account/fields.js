// The fields for an address and a password, named so that a password manager knows them.

import { input } from "../ui/forms.js";

const SHORTEST_PASSWORD = 10;

/**
 * It is not of the type `email`, which refuses some addresses that the server takes.
 * @param {Attributes} [attributes]
 * @param {string} [hint]
 */
export function emailField(attributes, hint) {
  const usual = { required: true, inputmode: "email", autocapitalize: "none", autocomplete: "username" };
  return input("email", "E-mail address", { ...usual, ...attributes }, hint);
}

/**
 * @param {string} label
 * @param {Attributes} [attributes]
 * @param {string} [hint]
 */
export function passwordField(label, attributes, hint) {
  const usual = { type: "password", required: true, autocomplete: "current-password" };
  return input("password", label, { ...usual, ...attributes }, hint);
}

/**
 * It is typed twice, since no mail can be sent to someone who has mistyped it.
 * @param {Attributes} [attributes]
 */
export function newPasswordFields(attributes) {
  const usual = { type: "password", required: true, autocomplete: "new-password" };
  const first = { ...usual, minlength: SHORTEST_PASSWORD, ...attributes };
  return [
    input("newPassword", "New password", first, `${SHORTEST_PASSWORD} characters or more.`),
    input("repeated", "New password again", usual),
  ];
}

/** @param {Values} values */
export function newPasswordIn({ newPassword, repeated }) {
  if (newPassword !== repeated) throw new Error("The two new passwords differ. Type them again.");
  return newPassword;
}
