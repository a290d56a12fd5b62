import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { fixture, linesOf } from "./support/files.js";

const insert = (page, into, placeholder) =>
  page
    .getByRole("group", { name: `Insert into the ${into}` })
    .getByRole("button", { name: placeholder })
    .click();

consoleTest(
  "a CRM's file without URLs becomes messages that are ready to send",
  async ({ page, server, user }) => {
    const preview = user.region("Preview");
    await user.signIn("upload");
    await user.drop("crm.csv", fixture("crm.csv"));
    await user.field("Page").and(page.locator(":focus")).waitFor();
    assert.equal(await preview.getByRole("alert").count(), 0);
    await page.keyboard.type("https://shop.example.com/offer?n=");
    await insert(page, "page", "{first_name}");
    await user.sees("https://shop.example.com/offer?n=Bo%20%26%20Co", preview);

    await user.field("Recipient ID column").selectOption("customer_id");
    await user.unfold("A message");
    await user.field("Message").fill("Hi , take 20% off everything in our shop, today only: ");
    await insert(page, "message", "{short_url}");
    await user.field("Message").evaluate((text) => text.setSelectionRange(3, 3));
    await insert(page, "message", "{first_name}");
    await user.sees(`today only: ${server.url}/xxxxxxx`, preview);
    await user.sees("1 SMS segment · GSM-7", user.row("Hi Ann,"));
    await user.sees("2 SMS segments · UCS-2", user.row("Hi Zoë,"));
    await user.seesFact("Columns in the message", "first_name", preview);

    await user.field("Most SMS segments").fill("1");
    const failing = user.region("Rows that would fail");
    await user.sees("1 of the 3 rows checked would fail", failing);
    assert.equal(await failing.getByRole("cell").first().innerText(), "3");

    await user.unfold("Tags");
    await user.field("Tags").fill("sms");
    await user.field("Tag column").selectOption("store");
    await user.field("Tag column 2").selectOption("first_name");
    await user.press("Start the job");
    await user.seesFigure("Created", "2");
    await user.seesFact("Page", "https://shop.example.com/offer?n={first_name}", user.region("Options"));
    await user.sees("Hi Ann,", user.region("Download the result"));

    const [link] = (await server.api("GET", "/links?ref=0017")).items;
    assert.deepEqual(link.tags.toSorted(), ["first_name:Ann", "sms", "store:Leeds"]);
    assert.ok(linesOf(await user.download("CSV"))[1].includes(`today only: ${link.shortUrl}`));
  },
);

consoleTest("several pages give each row labelled links", async ({ page, server, user }) => {
  await user.signIn("upload");
  await user.drop("crm.csv", fixture("crm.csv"));
  await user.field("Page").fill("https://example.com/hero?c={customer_id}");
  await user.press("Add a link to each row");
  await user.press("Add a link to each row");
  await user.field("Label 1").fill("hero");
  await user.field("Label 3").fill("stop");
  await user.field("Page 3").fill("https://example.com/stop?c=");
  await user.press("Remove link 2");
  await user.field("Page 2").press("End");
  await insert(page, "page", "{customer_id}");
  await user.unfold("A message");
  await insert(page, "message", "{stop_short_url}");
  await user.sees("https://example.com/stop?c=0017", user.region("Preview"));
  await user.press("Start the job");

  await user.sees("https://example.com/stop?c=0019", user.region("Download the result"));
  const { to, message } = (await server.lastJob()).options;
  assert.deepEqual(to, [
    "hero=https://example.com/hero?c={customer_id}",
    "stop=https://example.com/stop?c={customer_id}",
  ]);
  assert.equal(message, "{stop_short_url}");
});

consoleTest("several columns give each row labelled links", async ({ page, user }) => {
  await user.signIn("upload");
  await user.drop("two.csv", fixture("ambiguous-two-urls.csv"));
  await user.seesMarked("Destination column");
  await user.field("Destination column").selectOption("website");
  await user.field("Destination column 2").selectOption("profile");
  await user.unfold("A message");
  await insert(page, "message", "{profile_short_url}");
  await user.press("Start the job");
  assert.match(linesOf(await user.download("CSV"))[0], /website_short_url,profile_short_url/);
});

consoleTest(
  "a page that is still empty does not fall back on a column of URLs",
  async ({ page, server, user }) => {
    await user.signIn("upload");
    await user.drop("sites.csv", "name,website\nAnn,https://example.org/ann\n");
    await user.sees("only because it holds URLs", user.region("Preview"));
    await user.field("One page for all rows").check();
    await user.sees("Enter the page");
    await user.press("Start the job");
    await user.field("Page").and(page.locator(":focus")).waitFor();
    await user.field("Page").fill("https://example.com/offer");
    await user.press("Start the job");
    await user.seesFigure("Created", "1");
    assert.deepEqual(
      (await server.api("GET", "/links")).items.map((link) => link.longUrl),
      ["https://example.com/offer"],
    );
  },
);

consoleTest("the folded defaults reach the links", async ({ page, server, user }) => {
  const rules = [{ device: "ios", longUrl: "https://example.com/ios" }];
  await user.signIn("upload");
  await user.drop("one.csv", "url,title,group\nhttps://example.com/a,Dr,Spring\n");
  await user.unfold("Other columns");
  await user.field("Ignored column").selectOption("title");
  await user.sees("Ignored", page.getByRole("columnheader", { name: "title" }));
  await user.field("Campaign column").selectOption("group");
  await user.unfold("Domain, expiry");
  await user.field("Key prefix").fill("ACME/");
  await user.field("Fallback URL").fill("https://example.com/over");
  await user.field("Click limit").fill("3");
  await user.field("Starts").fill("2040-07-01");
  await page.getByLabel("Have visitors press a button").check();
  await user.field("Rules").fill("[{");
  await user.seesMarked("Rules");
  await user.field("Rules").fill(JSON.stringify(rules));
  await user.press("Start the job");
  await user.seesFigure("Created", "1");

  const [link] = (await server.api("GET", "/links")).items;
  assert.match(link.key, /^ACME\//);
  assert.equal(Date.parse(link.notBefore), Date.parse("2040-07-01T00:00:00+02:00"));
  assert.deepEqual(
    [link.title, link.campaign, link.fallbackUrl, link.maxClicks, link.confirm, link.rules[0].longUrl],
    [null, "Spring", "https://example.com/over", 3, true, rules[0].longUrl],
  );
});

consoleTest("a slow preview is given up for a newer one", async ({ page, user }) => {
  const isOld = (request) => request.url().includes("%2Fold");
  await page.route("**/jobs/preview?*", (route) => isOld(route.request()) || route.continue());
  await user.signIn("upload");
  await user.drop("crm.csv", fixture("crm.csv"));
  await Promise.all([page.waitForRequest(isOld), user.field("Page").fill("https://example.com/old/{phone}")]);
  await Promise.all([
    page.waitForEvent("requestfailed", isOld),
    user.field("Page").fill("https://example.com/new/{customer_id}"),
  ]);
  await user.sees("https://example.com/new/0017", user.region("Preview"));
});
