// Requests to the API, and its problems as errors.

import { queryString } from "../lib/address.js";
import { capitalised } from "../lib/format.js";
import { session } from "./session.js";

/**
 * @typedef {object} Options
 * @property {Api.Query} [query]
 * @property {unknown} [json]
 * @property {Blob} [body]
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 */

export class ApiError extends Error {
  /**
   * @param {number} status 0 if there was no answer.
   * @param {Api.Code | "unreachable" | "unknown"} code
   * @param {string} message
   * @param {string | null} [field] The field or the option at fault.
   */
  constructor(status, code, message, field) {
    super(message);
    this.status = status;
    this.code = code;
    this.field = field;
  }

  static unreachable() {
    return new ApiError(
      0,
      "unreachable",
      "The server cannot be reached. Check your connection and try again.",
    );
  }

  /**
   * @param {number} status
   * @param {Partial<Api.ProblemDetails> | null} problem A proxy's error page has none.
   */
  static of(status, problem) {
    const code = problem?.code ?? "unknown";
    const detail = capitalised(problem?.detail ?? `The server answered with status ${status}.`);
    const message = code === "upgrading" ? `The server is being upgraded. ${detail}` : detail;
    return new ApiError(status, code, message, problem?.field);
  }

  /** Whether the same request may work later. */
  get isTemporary() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/**
 * @param {unknown} error
 * @param {Api.Code} code
 */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

/**
 * @param {string} path
 * @param {Api.Query} [query]
 */
export const apiUrl = (path, query = {}) => `/api/v1${path}${queryString(query)}`;

/** @returns {Record<string, string>} */
export function workspaceHeader() {
  const workspace = session.workspace();
  return workspace ? { "Linkmill-Workspace": workspace } : {};
}

/** Restarts the console if its session has ended or is someone else's now, or if its workspace is gone. */
export async function checkSession() {
  const known = session.meIfKnown();
  if (!known) return;
  const response = await fetch(apiUrl("/session"), { cache: "no-store", headers: workspaceHeader() }).catch(
    () => null,
  );
  /** @type {Api.Me | null} */
  const me = response?.ok ? await response.json().catch(() => null) : null;
  const hasRestarted = session.meIfKnown() !== known;
  if (hasRestarted) return;
  if (response?.status === 401) session.restart("ended");
  else if (response?.status === 404) session.restart();
  else if (me && me.email !== known.email) session.startAfresh();
}

/**
 * The error for an answer that is no success. A 401 can be a wrong password or an ended session, and a 404 a
 * missing link or a lost workspace, so it asks the server which it is.
 * @param {number} status
 * @param {Partial<Api.ProblemDetails> | null} problem
 */
export async function failureOf(status, problem) {
  if (status === 401 || status === 404) await checkSession();
  return ApiError.of(status, problem);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 */
export async function send(method, path, { query, json, body, headers, signal } = {}) {
  const response = await fetch(apiUrl(path, query), {
    method,
    signal,
    cache: "no-store",
    body: json === undefined ? body : new Blob([JSON.stringify(json)], { type: "application/json" }),
    headers: { ...workspaceHeader(), ...headers },
  }).catch((error) => {
    throw signal?.aborted ? error : ApiError.unreachable();
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  throw await failureOf(response.status, problem);
}

/**
 * The answer's JSON, whose type the caller states.
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function request(method, path, options) {
  const response = await send(method, path, options);
  return response.status === 204 ? undefined : response.json();
}

/**
 * Every page of a list that is never long.
 * @template T
 * @param {string} path
 * @param {AbortSignal} signal
 */
export async function allItems(path, signal) {
  /** @type {T[]} */
  const items = [];
  /** @type {string | null} */
  let cursor = null;
  do {
    /** @type {Api.List<T>} */
    const list = await request("GET", path, { query: { limit: 1000, cursor }, signal });
    items.push(...list.items);
    cursor = list.nextCursor;
  } while (cursor);
  return items;
}

/**
 * Saves an answer as a file. A plain link cannot name the workspace.
 * @param {string} path
 * @param {Api.Query} query
 * @param {string} fileName
 */
export async function download(path, query, fileName) {
  const response = await send("GET", path, { query });
  const file = await response.blob().catch(() => {
    throw new Error("The download was cut off, and nothing was saved. Try again.");
  });
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(file),
    download: fileName,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
