// Who is signed in, and in which workspace. The session itself is a cookie that all tabs share and no script can read.

import { address, parseAddress, replaceAddress } from "../lib/address.js";

/** @typedef {{signedIn: false} | {signedIn: true, email: string | null}} News The address is null for a key. */

/** @typedef {"ended" | "cookieDropped"} Loss How a tab can be without a session although nobody signed out. */

const WORKSPACE = "linkmill.workspace";
const restarts = new EventTarget();
const otherTabs = new BroadcastChannel("linkmill.session");

/** @type {Api.Me | undefined} */
let identity;
/** @type {Loss | undefined} */
let loss;

/** @param {News} news */
const tellOtherTabs = (news) => otherTabs.postMessage(news);

export const session = {
  /** This tab's own, so that two tabs can be in two workspaces. With null, the server takes the usual one. */
  workspace: () => sessionStorage.getItem(WORKSPACE),

  /** @param {string | null} name */
  setWorkspace(name) {
    if (name) sessionStorage.setItem(WORKSPACE, name);
    else sessionStorage.removeItem(WORKSPACE);
  },

  /** @param {string | null} name */
  switchTo(name) {
    session.setWorkspace(name);
    // The link or the job that the address names is not in the other workspace.
    replaceAddress(address(parseAddress(location.hash).section));
    session.restart();
  },

  /** @param {Api.Me} me The answer to a request that has set a new cookie. */
  begin({ email }) {
    tellOtherTabs({ signedIn: true, email });
    session.restart("cookieDropped");
  },

  /** For when the server has confirmed the sign-out. */
  end() {
    tellOtherTabs({ signedIn: false });
    session.startAfresh();
  },

  /**
   * Has the console ask the server who is signed in, and draw itself again.
   * @param {Loss} [ifNobodyIs] What the sign-in page then gives as the reason.
   */
  restart(ifNobodyIs) {
    identity = undefined;
    loss = ifNobodyIs;
    restarts.dispatchEvent(new Event("restart"));
  },

  /** Restarts without the workspace and the page of whoever was signed in. */
  startAfresh() {
    session.setWorkspace(null);
    replaceAddress(address(""));
    session.restart();
  },

  /** @param {() => void} listener */
  onRestart: (listener) => restarts.addEventListener("restart", listener),

  loss: () => loss,

  /** @param {Api.Me} me */
  identify(me) {
    identity = me;
    // A person's usual workspace can change, and the tab must not move with it.
    session.setWorkspace(me.workspace);
    // A sign-in through the provider ends in a page load, and never passes `begin`.
    if (me.email) tellOtherTabs({ signedIn: true, email: me.email });
  },

  meIfKnown: () => identity,

  me() {
    if (!identity) throw new Error("Nobody is signed in.");
    return identity;
  },

  /** @param {Api.Scope} scope */
  has: (scope) => identity?.scopes.includes(scope) ?? false,

  /**
   * Whether changes that need this scope can be made: a read-only server takes none.
   * @param {"write" | "admin"} scope
   * @returns {boolean}
   */
  may: (scope) => session.has(scope) && !identity?.readOnly,
};

otherTabs.onmessage = (/** @type {MessageEvent<News>} */ { data: news }) => {
  if (!identity) return session.restart();
  // Two keys cannot be told apart, so a key always counts as someone else.
  const isSamePerson = news.signedIn && news.email !== null && news.email === identity.email;
  if (!isSamePerson) session.startAfresh();
};

// Earlier versions of the console kept the API key here.
for (const storage of [sessionStorage, localStorage]) storage.removeItem("linkmill.key");
