// What a person or a key may do in a workspace.

/** @type {import("../ui/forms.js").Choices} */
export const ROLES = [
  ["read", "Read: see links, jobs and statistics"],
  ["write", "Write: also make and change links"],
  ["admin", "Admin: also manage people, keys, domains and webhooks"],
];
