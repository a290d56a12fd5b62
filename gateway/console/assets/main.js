// Starts the console: the sign-in page without a key, and otherwise the page that the address names.

import { request } from "./api/client.js";
import { session } from "./api/session.js";
import { fill, h } from "./lib/dom.js";
import { applyTheme } from "./lib/theme.js";
import { showPages } from "./router.js";
import { signInPage } from "./sign-in.js";
import { loader } from "./ui/states.js";

let running = new AbortController();

function start() {
  running.abort();
  running = new AbortController();
  const { signal } = running;
  if (!session.key()) return fill(document.body, signInPage());

  /** @param {Api.Me} me */
  const enter = (me) => {
    session.identify(me);
    showPages(signal);
    return null;
  };
  const starting = loader(signal, (signal) => request("GET", "/me", { signal }), enter);
  fill(document.body, h("main", "centered", starting.element));
}

applyTheme();
session.onChange(start);
start();

// A file that misses the drop zone would replace the console.
for (const type of /** @type {const} */ (["dragover", "drop"])) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}
