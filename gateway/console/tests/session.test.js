import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { addPerson } from "./support/people.js";

consoleTest("a key that may only read is offered no changes", async ({ page, server, user }) => {
  await server.api("POST", "/links", { longUrl: "https://example.com/a" });
  const { key } = await server.api("POST", "/keys", { name: "Analyst", scopes: ["read"] });
  await user.signIn("links", key);
  await user.sees("https://example.com/a");
  const offered = await user
    .row("example.com/a")
    .getByRole("button")
    .evaluateAll((all) => all.map((one) => one.title));
  assert.deepEqual(offered, ["Copy", "QR code"]);
  assert.equal(await page.getByRole("link", { name: "API keys" }).count(), 0);
  for (const [route, reason] of Object.entries({ upload: "write access", keys: "admin access" })) {
    await user.open(route);
    await user.sees(reason);
  }
});

consoleTest(
  "a page that cannot be loaded says so, and can be tried again",
  async ({ page, server, user }) => {
    await user.signIn("jobs");
    await server.stop();
    await page.getByRole("link", { name: "Campaigns" }).click();
    await user.sees("The server cannot be reached");
    await server.start();
    await user.press("Try again");
    await user.sees("No campaigns yet");
  },
);

consoleTest(
  "every page fits a phone",
  async ({ page, server, user }) => {
    const campaign = "a-campaign-with-a-name-that-goes-on-and-on-without-a-single-space";
    const longUrl = `https://example.com/${"long".repeat(100)}`;
    const job = await server.runJob(`url,ref\n${longUrl},c-1\nnothing,c-2\n`, { campaign });
    const [link] = (await server.api("GET", "/links")).items;
    await server.visit(link.key);
    await server.clicksCounted(1);
    const email = `${"a-long-name".repeat(5)}@example.com`;
    await addPerson(server, email, { operator: true });
    await addPerson(server, email, { role: "admin" });
    await server.api("POST", "/invitations", { email: `other-${email}` });
    await server.api("POST", "/blocklist", { host: `${"long".repeat(15)}.example` });
    await server.api("PATCH", `/links/${link.key}`, { longUrl: `${longUrl}/new` });
    await user.signInAs(email);
    await user.press("Menu");
    await page.getByRole("link", { name: "Jobs" }).click();
    await page.getByRole("navigation").waitFor({ state: "hidden" });

    const details = [`links/${link.key}`, `campaigns/${campaign}`, `jobs/${job.id}`];
    for (const route of [
      "",
      "upload",
      "links",
      "campaigns",
      "jobs",
      "keys",
      "domains",
      "webhooks",
      "people",
      "people?view=server",
      "audit",
      "password",
      "workspaces",
      "blocklist",
      "dead-letters",
      ...details,
    ]) {
      await user.open(route);
      await page.reload();
      await page.waitForFunction(() => document.querySelector("h1") && !document.querySelector(".skeleton"));
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, `#/${route}`);
    }
  },
  { viewport: { width: 360, height: 740 } },
);

consoleTest(
  "the theme follows the system until it is switched",
  async ({ page, user }) => {
    const scheme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
    await user.signIn();
    assert.equal(await scheme(), "dark");
    await user.press("Switch between light and dark");
    await page.reload();
    assert.equal(await scheme(), "light");
  },
  { colorScheme: "dark" },
);
