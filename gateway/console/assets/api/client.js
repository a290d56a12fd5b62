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
 * @property {string} [key] A key to try, instead of the session's.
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
 * @param {string} path
 * @param {Api.Query} [query]
 */
export const apiUrl = (path, query = {}) => `/api/v1${path}${queryString(query)}`;

export const authorization = (key = session.key()) => ({ Authorization: `Bearer ${key}` });

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 */
export async function send(method, path, { query, json, body, headers, signal, key } = {}) {
  const response = await fetch(apiUrl(path, query), {
    method,
    signal,
    cache: "no-store",
    body: json === undefined ? body : new Blob([JSON.stringify(json)], { type: "application/json" }),
    headers: { ...authorization(key), ...headers },
  }).catch((error) => {
    throw signal?.aborted ? error : ApiError.unreachable();
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => null);
  if (response.status === 401 && !key) session.end({ keyRefused: true });
  throw ApiError.of(response.status, problem);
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
 * Saves an answer as a file. A plain link cannot carry the key.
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
