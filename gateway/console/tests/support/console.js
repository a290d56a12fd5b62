// Runs a test with a fresh server and a fresh browser profile.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { Server } from "./server.js";

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
after(() => browser.close());

/** Collects what must never happen on any page: a script error, a policy violation, another host. */
async function watch(context, server) {
  const faults = [];
  context.on("weberror", (failure) => faults.push(`script error: ${failure.error().stack}`));
  context.on("request", (request) => {
    if (new URL(request.url()).origin !== server.url) faults.push(`request to ${request.url()}`);
  });
  await context.exposeFunction("reportViolation", (directive) => faults.push(`violation of ${directive}`));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) => window.reportViolation(event.effectiveDirective)),
  );
  return faults;
}

/** What a user does, in the words of the page. */
function userOf(page, server) {
  const user = {
    open: (route = "") => page.goto(`${server.url}/console#/${route}`),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    field: (label, within = page) => within.getByLabel(label, { exact: true }),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    row: (text) => page.getByRole("row").filter({ hasText: text }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    dialog: page.getByRole("dialog"),
    clipboard: () => page.evaluate(() => navigator.clipboard.readText()),

    /** Waits until the large number with this label has this value. */
    seesFigure: (name, value) =>
      page.getByRole("group", { name, exact: true }).getByText(value, { exact: true }).waitFor(),

    async signIn(route = "", key = server.adminKey) {
      await user.open(route);
      await user.field("API key").fill(key);
      await user.press("Sign in");
      await page.getByRole("heading", { level: 1 }).filter({ hasNotText: "Sign in" }).waitFor();
    },

    /** Presses a dialog's button, and waits for that dialog to go. */
    async confirm(name) {
      await user.press(name, user.dialog);
      await user.dialog.getByRole("button", { name, exact: true }).waitFor({ state: "detached" });
    },

    async download(name, within) {
      const [file] = await Promise.all([page.waitForEvent("download"), user.press(name, within)]);
      return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
    },

    async drop(name, content) {
      const dataTransfer = await page.evaluateHandle(
        ([name, bytes]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], name));
          return transfer;
        },
        [name, [...Buffer.from(content)]],
      );
      await page.getByText("Drop a file here").dispatchEvent("drop", { dataTransfer });
    },
  };
  return user;
}

export function consoleTest(name, body, settings = {}) {
  test(name, { timeout: 120_000 }, async (t) => {
    const server = new Server();
    t.after(() => server.discard());
    await server.start();
    const permissions = ["clipboard-read", "clipboard-write"];
    const context = await browser.newContext({
      locale: "en-US",
      timezoneId: "Europe/Berlin",
      permissions,
      ...settings,
    });
    t.after(() => context.close());
    const faults = await watch(context, server);
    const page = await context.newPage();
    try {
      await body({ page, server, user: userOf(page, server), faults, t });
    } catch (error) {
      t.diagnostic(`${faults.join("\n")}\nThe page showed:\n${await page.locator("body").innerText()}`);
      throw error;
    }
    assert.deepEqual(faults, []);
  });
}
