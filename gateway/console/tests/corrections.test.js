import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";

const CUSTOMERS = "id,name,expires_at\n1,Ann,2040-07-01\n2,,2040-07-01\n";
const OPTIONS = {
  name: "first.csv",
  to: "https://example.com/offer?n={name}",
  refColumn: "ID",
  campaign: "w02",
};

/** A job whose second row failed, and its results with that row corrected. */
async function firstJob(server, options) {
  const job = await server.runJob(CUSTOMERS, { ...OPTIONS, ...options });
  const results = await server.results(job, { format: "csv" });
  return { job, results, corrected: results.replace("2,,", "2,Bo,") };
}

const linkOf = async (server, ref) => (await server.api("GET", `/links?ref=${ref}`)).items[0];

consoleTest(
  "a corrected file has its first job's options, and none of the console's own",
  async ({ page, server, user }) => {
    const { job, corrected } = await firstJob(server, {
      notBefore: "2039-01-01T08:30:00Z",
      utmSource: "sms",
    });
    await user.signIn(`jobs/${job.id}`);
    await page.getByRole("link", { name: "Send corrected file" }).click();
    await user.sees("starts with the options of first.csv");
    await user.drop("second.csv", corrected);
    await user.sees("https://example.com/offer?n=Bo", user.region("Preview"));
    assert.equal(await user.field("Page").inputValue(), OPTIONS.to);
    assert.equal(await user.field("Recipient ID column").locator(":checked").textContent(), "id");
    assert.equal(await user.field("Starts").inputValue(), "2039-01-01T08:30:00Z");
    assert.ok(await user.field("UTM source").isVisible());
    await user.press("Start the job");
    await user.seesFigure("Already there", "1");
    await user.seesFigure("Created", "1");
    assert.deepEqual((await server.lastJob()).options, {
      ...job.options,
      name: "second.csv",
      mode: "create",
    });
  },
);

consoleTest("inherited options can be changed and removed", async ({ server, user }) => {
  const { job } = await firstJob(server, {
    maxClicks: 5,
    dateOrder: "dmy",
    tagColumn: "name",
    utmSource: "sms",
  });
  await user.signIn(`upload?like=${job.id}`);
  await user.drop("next.csv", "id,name\n3,Cy\n");
  await user.field("Campaign").fill("w03");
  await user.field("Click limit").fill("");
  await user.field("UTM source").fill("");
  await user.field("Date order").selectOption("");
  await user.field("Tag column").selectOption("");
  await user.press("Start the job");
  await user.seesFigure("Created", "1");
  const expected = { ...OPTIONS, to: [OPTIONS.to], name: "next.csv", campaign: "w03", mode: "create" };
  assert.deepEqual((await server.lastJob()).options, expected);
});

/** Sends a job's results without its options, which is refused. */
async function resend(server, user) {
  const job = await server.runJob("url\nhttps://example.com/a\n", { name: "first.csv", campaign: "w02" });
  await user.signIn("upload");
  await user.drop("again.csv", await server.results(job, { format: "csv" }));
}

consoleTest("rows that have short links can take their first job's options", async ({ server, user }) => {
  await resend(server, user);
  await user.press("Use the first job's options");
  await user.confirm("Use its options");
  await user.sees("Campaign: w02", user.region("Preview"));
  await user.press("Start the job");
  await user.seesFigure("Already there", "1");
});

consoleTest("rows that have short links get new ones if the user asks", async ({ server, user }) => {
  await resend(server, user);
  await user.press("Make new links");
  await user.press("Start the job");
  await user.seesFigure("Created", "1");
});

consoleTest(
  "an update takes neither the browser's time zone nor what was typed for new links",
  async ({ server, user }) => {
    const file =
      "ref,url,expires_at\n1,https://example.com/a,2040-07-01\n2,https://example.com/b,2040-07-01\n";
    const job = await server.runJob(file, { timeZone: "Asia/Tokyo" });
    const before = await linkOf(server, 1);
    await user.signIn("upload?campaign=Other");
    await user.drop("fixed.csv", (await server.results(job, { format: "csv" })).replace("/b,", "/right,"));
    await user.unfold("Tags");
    await user.field("Tags").fill("new");
    await user.press("Update those links");
    await user.press("Start the job");
    await user.seesFigure("Updated", "1");
    await user.seesFigure("Unchanged", "1");
    assert.deepEqual(await linkOf(server, 1), before);
    assert.equal((await linkOf(server, 2)).longUrl, "https://example.com/right");
  },
);

consoleTest(
  "an update reads the dates of the user's own file in the browser's zone",
  async ({ server, user }) => {
    await firstJob(server, {});
    await user.signIn("upload");
    await user.drop(
      "ends.csv",
      `short_url,expires_at\n${(await linkOf(server, 1)).shortUrl},2040-07-01 12:00\n`,
    );
    await user.field("Update links").check();
    await user.press("Start the job");
    await user.seesFigure("Updated", "1");
    assert.equal(Date.parse((await linkOf(server, 1)).expiresAt), Date.parse("2040-07-01T10:00:00Z"));
  },
);

consoleTest("an update keeps later edits, unless it is told to undo them", async ({ page, server, user }) => {
  const { job, results } = await firstJob(server, { utmSource: "sms" });
  const edit = { expiresAt: "2041-01-01T00:00:00Z", utmSource: "mail", longUrl: "https://example.com/new" };
  await server.api("PATCH", `/links/${(await linkOf(server, 1)).key}`, edit);
  async function prepare() {
    await user.open(`upload?like=${job.id}`);
    await user.drop("old.csv", results);
    await user.field("Update links").check();
  }
  await user.signIn();
  await prepare();
  await user
    .region("Preview")
    .getByRole("row")
    .filter({ hasText: "No change" })
    .locator(".row-note")
    .waitFor();
  await user.press("Start the job");
  await user.seesFigure("Unchanged", "1");
  await user.sees("1 row would have put back a value");
  await user
    .region("Download the result")
    .getByRole("row")
    .filter({ hasText: "Unchanged" })
    .locator(".row-note")
    .waitFor();

  await prepare();
  await user.unfold("Other columns");
  await page.getByLabel("Put the file's values back").check();
  await user.press("Start the job");
  await user.seesFigure("Updated", "1");
  const link = await linkOf(server, 1);
  assert.deepEqual(
    [link.expiresAt.slice(0, 7), link.utmSource, link.longUrl],
    ["2040-07", "mail", edit.longUrl],
  );
});
