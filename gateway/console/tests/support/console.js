// Runs a test with a fresh server and a fresh browser profile.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Server } from "./server.js";
import { launchBrowser, userOf } from "./user.js";

const browser = await launchBrowser();
after(() => browser.close());

/** Collects what must never happen on any page: a script error, a policy violation, another host. */
async function watch(context, origins) {
  const faults = [];
  context.on("weberror", (failure) => faults.push(`script error: ${failure.error().stack}`));
  context.on("request", (request) => {
    if (!origins.has(new URL(request.url()).origin)) faults.push(`request to ${request.url()}`);
  });
  await context.exposeFunction("reportViolation", (directive) => faults.push(`violation of ${directive}`));
  await context.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) => window.reportViolation(event.effectiveDirective)),
  );
  return faults;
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
    // A test that starts another server on loopback adds its origin.
    const origins = new Set([server.url]);
    const faults = await watch(context, origins);
    async function newTab() {
      const page = await context.newPage();
      return { page, user: userOf(page, server) };
    }
    const { page, user } = await newTab();
    try {
      await body({ page, server, user, newTab, origins, faults, t });
    } catch (error) {
      t.diagnostic(`${faults.join("\n")}\nThe page showed:\n${await page.locator("body").innerText()}`);
      throw error;
    }
    assert.deepEqual(faults, []);
  });
}
