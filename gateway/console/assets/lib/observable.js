/**
 * @template T
 * @typedef {object} Observable
 * @property {() => T} get
 * @property {(value: T) => void} set
 * @property {(listener: () => void) => void} onChange Calls the listener after each change.
 * @property {(listener: () => void) => void} watch Calls the listener now, and after each change.
 */

/**
 * @template T
 * @param {T} value
 * @returns {Observable<T>}
 */
export function observable(value) {
  /** @type {(() => void)[]} */
  const listeners = [];
  return {
    get: () => value,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    onChange: (listener) => void listeners.push(listener),
    watch(listener) {
      listeners.push(listener);
      listener();
    },
  };
}
