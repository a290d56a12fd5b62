// A file that the user picked, as the API takes it.

import { request } from "../api/client.js";

const PREVIEW_BYTES = 256 * 1024;
const XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
const TYPES = new Map([
  ["csv", "text/csv"],
  ["tsv", "text/csv"],
  ["txt", "text/plain"],
  ["json", "application/json"],
  ["jsonl", "application/x-ndjson"],
  ["ndjson", "application/x-ndjson"],
  ["xlsx", XLSX],
]);

export const EXTENSIONS = [...TYPES.keys(), "gz"].map((extension) => `.${extension}`);

/** @typedef {ReturnType<typeof openSource>} Source */

/**
 * @param {ReadableStream<Uint8Array<ArrayBuffer>>} stream
 * @param {number} bytes
 */
async function startOf(stream, bytes) {
  const reader = stream.getReader();
  const parts = [];
  for (let size = 0; size < bytes;) {
    const { value } = await reader.read();
    if (!value) break;
    parts.push(value);
    size += value.length;
  }
  await reader.cancel();
  return new Blob(parts).slice(0, bytes);
}

/** @param {File} file */
export function openSource(file) {
  const [, extension = "", gzipped] = /\.(\w+?)(\.gz)?$/.exec(file.name.toLowerCase()) ?? [];
  const type = TYPES.get(extension);
  if (!type)
    throw new Error(`“${file.name}” cannot be read. Save it as CSV or as an Excel workbook (.xlsx).`);
  /** @type {Record<string, string>} */
  const headers = { "Content-Type": type, ...(gzipped && { "Content-Encoding": "gzip" }) };

  /** A workbook can only be read whole. */
  async function sample() {
    if (type === XLSX) return { body: file, headers };
    const text = gzipped ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file.stream();
    const body = await startOf(text, PREVIEW_BYTES).catch(() => {
      throw new Error(`“${file.name}” is damaged, or has changed since you picked it.`);
    });
    return { body, headers: { "Content-Type": `${type}` } };
  }

  /**
   * @param {Api.Query} query
   * @param {AbortSignal} signal
   * @returns {Promise<Api.Preview>}
   */
  const preview = async (query, signal) =>
    request("POST", "/jobs/preview", { ...(await sample()), query, signal });

  return { file, headers, preview };
}
