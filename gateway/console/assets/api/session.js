// The API key in use, and what it may do.

const STORED = "linkmill.key";
const changes = new EventTarget();

/** @type {Api.Me | undefined} */
let identity;
let refused = false;

export const session = {
  key: () => sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED),

  /**
   * @param {string} key
   * @param {boolean} remember Whether the key outlives the tab.
   */
  begin(key, remember) {
    (remember ? localStorage : sessionStorage).setItem(STORED, key);
    changes.dispatchEvent(new Event("change"));
  },

  end({ keyRefused = false } = {}) {
    sessionStorage.removeItem(STORED);
    localStorage.removeItem(STORED);
    refused = keyRefused;
    changes.dispatchEvent(new Event("change"));
  },

  /** Whether the last session ended because the server no longer took its key. */
  wasRefused: () => refused,

  /** @param {() => void} listener */
  onChange: (listener) => changes.addEventListener("change", listener),

  /** @param {Api.Me} me */
  identify(me) {
    identity = me;
  },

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

// Signing out in one tab signs out the others that share its key.
addEventListener("storage", ({ key }) => key === STORED && changes.dispatchEvent(new Event("change")));
