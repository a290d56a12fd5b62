import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { eventually } from "./support/server.js";

const MARKUP = "<img src=x id=planted onerror=alert(1)>";

async function staysText(page, user, within) {
  await user.sees(MARKUP, within);
  assert.equal(await page.locator("#planted").count(), 0);
}

consoleTest(
  "markup in a link, a campaign, a recipient and a key stays text",
  async ({ page, server, user }) => {
    const fields = { title: MARKUP, ref: MARKUP, tags: [MARKUP], campaign: MARKUP, utmSource: MARKUP };
    const { key } = await server.api("POST", "/links", { longUrl: "https://example.com/", ...fields });
    await server.api("POST", "/keys", { name: MARKUP });
    await server.api("PATCH", `/links/${key}`, { utmTerm: MARKUP });
    await user.signIn("domains");
    for (const route of [
      "links",
      `links/${key}`,
      "campaigns",
      `campaigns/${encodeURIComponent(MARKUP)}`,
      "reports",
      `recipients/${encodeURIComponent(MARKUP)}`,
      "keys",
      "audit",
    ]) {
      await user.open(route);
      await page.reload();
      await staysText(page, user);
    }
  },
);

consoleTest("markup in a referrer stays text", async ({ page, server, user }) => {
  await server.visit((await server.api("POST", "/links", { longUrl: "https://example.com/" })).key);
  await server.clicksCounted(1);
  // The server keeps only a referrer's host, so the markup is put into its answer here.
  await page.route("**/stats?*", async (route) => {
    const stats = await (await route.fetch()).json();
    const shares = [{ name: MARKUP, clicks: 1 }];
    await route.fulfill({ json: { ...stats, referrers: shares, countries: shares } });
  });
  await user.signIn();
  await staysText(page, user, user.region("Referrers"));
  await staysText(page, user, user.region("Countries"));
});

consoleTest("markup in a file's name, header and cells stays text", async ({ page, user }) => {
  await user.signIn("upload");
  await user.drop(`${MARKUP}.csv`, `url,${MARKUP}\nhttps://example.com/,${MARKUP}\n${MARKUP},b\n`);
  await staysText(page, user, user.region("First rows"));
  await user.unfold("A message");
  await user.field("Message").fill(`{2} {short_url}`);
  await staysText(page, user, user.region("Preview").locator(".message-text"));
  await user.field("Message").fill(`${MARKUP} {short_url}`);
  await user.press("Start the job");
  await staysText(page, user, user.region("Options"));
  await staysText(page, user, user.region("Download the result"));
  await staysText(page, user, user.region("Failed rows"));
  await staysText(page, user, page.getByRole("heading", { level: 1 }));
});

consoleTest(
  "the page's policy refuses HTML from a string, and inline styles",
  async ({ page, user, faults }) => {
    await user.signIn();
    await assert.rejects(
      page.evaluate(() => void (document.body.innerHTML = "<b>")),
      /TrustedHTML/,
    );
    await page.evaluate(() => document.body.setAttribute("style", "color: red"));
    await eventually("both reports", () => faults.length === 2);
    assert.deepEqual(faults.splice(0), [
      "violation of require-trusted-types-for",
      "violation of style-src-attr",
    ]);
  },
);
