// A linkmill of the test's own, on loopback.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

export const AGENTS = {
  phone:
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.5 Mobile/15E148 Safari/604.1",
  desktop: "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:128.0) Gecko/20100101 Firefox/128.0",
  bot: "curl/8.5.0",
};

/** Polls until `check` gives something truthy, and returns that. */
export async function eventually(what, check) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await setTimeout(50)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`Gave up waiting for ${what}`);
}

/** Polls until `read` gives what is wanted. A failure shows what it gave last. */
export async function eventuallyEqual(read, wanted) {
  let last;
  const matches = async () => isDeepStrictEqual((last = await read()), wanted);
  await eventually("a match", matches).catch(() => assert.deepEqual(last, wanted));
}

export class Server {
  adminKey = randomBytes(24).toString("hex");
  url;
  #folder;
  #process;
  #log = "";

  /** Starts it, or starts it again with the same data and address. */
  async start(settings = {}) {
    await this.stop();
    this.#folder ??= await mkdtemp(join(tmpdir(), "linkmill-console-"));
    const urlFile = join(this.#folder, "url");
    await rm(urlFile, { force: true });
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const env = {
      AWS_EC2_METADATA_DISABLED: "true",
      LINKMILL_ADMIN_KEY: this.adminKey,
      LINKMILL_WEBHOOK_ALLOW: "127.0.0.0/8",
      LINKMILL_TRUSTED_PROXIES: "127.0.0.0/8",
      LINKMILL_COUNTRY_HEADER: "x-country",
      ...settings,
    };
    const command = ["serve", "--listen", listen, "--data-dir", this.#folder];
    this.#process = spawn(process.env.LINKMILL_BIN, command, { env, stdio: ["ignore", "ignore", "pipe"] });
    this.#process.stderr.on("data", (text) => (this.#log += text));
    this.url = await eventually("the server to listen", async () => {
      assert.equal(this.#process.exitCode, null, this.#log);
      return (await readFile(urlFile, "utf8").catch(() => "")).trim().replace(/\/$/, "");
    });
  }

  /** The link that the first start prints for the operator. */
  firstLink() {
    return eventually("the first link", () => /(http\S+#\/invitation\/\S+)\n/.exec(this.#log)?.[1]);
  }

  async stop() {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async discard() {
    await this.stop();
    await rm(this.#folder, { recursive: true });
  }

  /** A request with the admin key, which must succeed. A string is sent as CSV, anything else as JSON. */
  async api(method, path, content) {
    const [type, body] =
      typeof content === "string" ? ["text/csv", content] : ["application/json", JSON.stringify(content)];
    const headers = { authorization: `Bearer ${this.adminKey}`, "content-type": type };
    const response = await fetch(`${this.url}/api/v1${path}`, { method, headers, body });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  /** Submits a CSV file, and waits for the job's end. */
  async runJob(csv, options = {}) {
    const { id } = await this.api("POST", `/jobs?${new URLSearchParams(options)}`, csv);
    return this.api("GET", `/jobs/${id}?wait=60`);
  }

  /** A job's results as text. */
  async results(job, query = {}) {
    const headers = { authorization: `Bearer ${this.adminKey}` };
    const response = await fetch(`${this.url}/api/v1/jobs/${job.id}/results?${new URLSearchParams(query)}`, {
      headers,
    });
    assert.equal(response.status, 200);
    return response.text();
  }

  async lastJob() {
    return (await this.api("GET", "/jobs?only=bulk")).items[0];
  }

  /** Asks for a short link as a visitor would, without following the redirect. */
  async visit(key, headers = {}) {
    const options = { redirect: "manual", headers: { "user-agent": AGENTS.phone, ...headers } };
    const response = await fetch(`${this.url}/${key}`, options);
    await response.arrayBuffer();
    return { status: response.status, location: response.headers.get("location") };
  }

  identify(key) {
    return fetch(`${this.url}/api/v1/me`, { headers: { authorization: `Bearer ${key}` } });
  }

  async refuses(key) {
    await eventually("the key to be refused", async () => (await this.identify(key)).status === 401);
  }

  async clicksCounted(clicks) {
    await eventually(`${clicks} clicks`, async () => (await this.api("GET", "/stats")).clicks === clicks);
  }
}
