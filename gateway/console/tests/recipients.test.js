import assert from "node:assert/strict";
import { sendCampaign } from "./support/campaign.js";
import { consoleTest } from "./support/console.js";

consoleTest("a recipient is looked up, and gets a conversion", async ({ page, server, user }) => {
  await sendCampaign(server);
  await user.signIn("recipients");
  await user.field("Recipient ID").fill("ann");
  await user.press("Look up");
  await user.sees("2 links · 3 visits · 1 conversion");
  await user.sees("ann-foot", user.region("Links"));
  await user.sees("news.example", user.region("Visits").locator("tbody tr").first());
  await user.seesRows("Conversions", ["Yes|€49.90"], 3);

  await user.press("Add conversion");
  await user.field("ID").fill("order-1");
  await user.field("Amount").fill("19.99");
  await user.field("Currency").fill("jpy");
  await user.press("Add conversion", user.dialog);
  await user.sees("An amount in JPY has no decimal places.");
  await user.field("Currency").fill("usd");
  await user.press("Add conversion", user.dialog);
  await user.sees("with the ID “order-1” already");
  await user.field("ID").fill("order-3");
  await user.confirm("Add conversion");
  await user.seesRows("Conversions", ["Yes|$19.99", "Yes|€49.90"], 3);
  const { id, amount, currency } = (await server.api("GET", "/recipients/ann")).conversions.at(-1);
  assert.deepEqual([id, amount, currency], ["order-3", 1999, "USD"]);

  for (const route of ["links", "links/bob-hero"]) {
    await user.open(route);
    await page.getByRole("link", { name: "bob", exact: true }).click();
    await user.sees("1 link · 1 visit · 1 conversion");
  }
});

consoleTest("a recipient is erased after a warning", async ({ page, server, user }) => {
  const job = await sendCampaign(server);
  await user.signIn("recipients/ann");
  await user.press("Erase");
  await user.sees("deletes their 2 links, which stop working in messages already sent", user.dialog);
  await user.sees("keys, anonymous clicks, totals and earlier backups stay", user.dialog);
  await user.confirm("Erase recipient");
  await user.sees("The recipient is erased, and 2 links were deleted");
  assert.equal(await user.region("Download the result").count(), 0);
  assert.doesNotMatch(await server.results(job), /"ann"/);
  await user.open("jobs");
  await user.sees("Completed", user.row("Recipient erasure"));

  // The same job, as it stands while it waits for earlier ones.
  const erasure = await server.lastJob();
  await page.route(`**/jobs/${erasure.id}`, (route) =>
    route.fulfill({ json: { ...erasure, status: "running" } }),
  );
  await page.route(`**/jobs/${erasure.id}?*`, () => {});
  await user.open(`jobs/${erasure.id}`);
  await user.sees("It cannot be stopped.");
  assert.equal(await page.getByRole("button", { name: "Stop" }).count(), 0);

  await user.open("recipients/ann");
  await user.sees("Nothing is known of this recipient");
});

consoleTest("a key that only reads cannot change a recipient", async ({ page, server, user }) => {
  const ref = "a/b c?@example.com";
  await server.api("POST", "/links", { longUrl: "https://example.com/", ref });
  const { key } = await server.api("POST", "/keys", { name: "Reader", scopes: ["read"] });
  await user.signIn(`recipients/${encodeURIComponent(ref)}`, key);
  await user.sees("1 link · 0 visits");
  assert.equal(await page.getByRole("button", { name: /Erase|Add conversion/ }).count(), 0);
});
