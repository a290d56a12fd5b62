// Files for the tests to send, and reading those that they get.

import { readFileSync } from "node:fs";

/** One of the inputs that the server's own tests use. */
export const fixture = (name) =>
  readFileSync(new URL(`../../../../common/files/tests/files/fixtures/${name}`, import.meta.url));

export const linesOf = ({ bytes }) => new TextDecoder().decode(bytes).trimEnd().split(/\r?\n/);
