// Submitting a job, following it, and reading its results.

import { sleep } from "../lib/tasks.js";
import { ApiError, apiUrl, failureOf, request, send, workspaceHeader } from "./client.js";

/** @param {string} id */
export const jobPath = (id) => `/jobs/${encodeURIComponent(id)}`;

/** @param {Api.Job} job */
export const hasEnded = (job) => job.status !== "queued" && job.status !== "running";

/** @param {Api.Job} job */
export const rowsDone = (job) =>
  job.created + job.existing + job.updated + job.unchanged + job.failed + job.canceled;

/**
 * Uses XMLHttpRequest, because `fetch` does not tell how an upload is going.
 * @param {object} upload
 * @param {File} upload.file
 * @param {Api.Query} upload.query
 * @param {Record<string, string>} upload.headers
 * @param {AbortSignal} upload.signal
 * @param {(fraction: number) => void} upload.onProgress
 * @returns {Promise<Api.Job>}
 */
export function submitJob({ file, query, headers, signal, onProgress }) {
  return new Promise((resolve, reject) => {
    const xhr = new XMLHttpRequest();
    xhr.open("POST", apiUrl("/jobs", query));
    xhr.responseType = "json";
    for (const header of Object.entries({ ...workspaceHeader(), ...headers }))
      xhr.setRequestHeader(...header);
    xhr.upload.onprogress = ({ loaded, total }) => onProgress(total && loaded / total);
    xhr.onload = async () =>
      xhr.status < 300 ? resolve(xhr.response) : reject(await failureOf(xhr.status, xhr.response));
    xhr.onerror = () => reject(ApiError.unreachable());
    xhr.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => xhr.abort());
    xhr.send(file);
  });
}

/**
 * Follows a job to its end, through any outage.
 * @param {Api.Job} job
 * @param {AbortSignal} signal
 * @param {(job: Api.Job, outage?: ApiError) => void} [onUpdate]
 */
export async function followJob(job, signal, onUpdate) {
  while (!hasEnded(job)) {
    try {
      job = await request("GET", jobPath(job.id), { query: { wait: 1 }, signal });
      onUpdate?.(job);
    } catch (error) {
      if (!(error instanceof ApiError && error.isTemporary)) throw error;
      onUpdate?.(job, error);
      await sleep(2000);
    }
  }
  return job;
}

/**
 * @param {Api.Job} job
 * @param {Api.Query} query
 * @param {AbortSignal} signal
 * @returns {Promise<Api.RowResult[]>}
 */
export async function jobResults(job, query, signal) {
  const response = await send("GET", `${jobPath(job.id)}/results`, { query, signal });
  const lines = (await response.text()).split("\n");
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
