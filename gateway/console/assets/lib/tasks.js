// Work in the background that ends with its page.

/**
 * Hands out signals. Each aborts the one before, so that a slow answer never replaces a newer one.
 * @param {AbortSignal} parent
 */
export function latestOnly(parent) {
  let current = new AbortController();
  return () => {
    current.abort();
    current = new AbortController();
    return AbortSignal.any([parent, current.signal]);
  };
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** @param {unknown} error */
export const isAbort = (error) => error instanceof DOMException && error.name === "AbortError";

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
