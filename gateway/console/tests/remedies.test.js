import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { consoleTest } from "./support/console.js";
import { fixture } from "./support/files.js";

/** Far more than the preview reads. */
const manyRows = (line) => Array.from({ length: 20_000 }, (_, row) => `${line(row)}\n`).join("");

async function pick(user, name, content = fixture(name)) {
  await user.signIn("upload");
  await user.choose(name, content);
}

consoleTest("rows share a link only once the user allows it", async ({ server, user }) => {
  await pick(user, "few-recipients.csv");
  await user.seesMarked("Recipient ID column");
  await user.press("Start the job");
  await user.press("Let them share links");
  await user.press("Start the job");
  await user.seesFigure("Already there", "1");
  assert.equal((await server.api("GET", "/jobs")).items.length, 1);
});

consoleTest("rows that would share a link late in a file get the same remedy", async ({ page, user }) => {
  const rows = manyRows((row) => `c-${row},https://example.com/${row}`);
  await pick(user, "late.csv", `customer,url\n${rows}last,https://example.com/0\n`);
  await user.sees("xxxxxxx", user.region("Preview"));
  await user.press("Start the job");
  await user.seesMarked("Recipient ID column");
  await user.press("Go to the field");
  await page.locator(":focus").selectOption("customer");
  await user.press("Start the job");
  await user.seesFigure("Created", "20,001");
});

consoleTest("a file's own campaign column is ignored at the user's word", async ({ server, user }) => {
  await pick(user, "own-campaign-column.csv");
  await user.field("Campaign").fill("Spring");
  await user.press("Ignore “campaign”");
  await user.press("Start the job");
  await user.seesFigure("Created", "1");
  assert.equal((await server.api("GET", "/links")).items[0].campaign, "Spring");
});

consoleTest(
  "a campaign that differs in the middle of an upload can be let decide",
  async ({ server, user }) => {
    const rows = (part) => manyRows((row) => `,https://example.com/${part}/${"long/".repeat(40)}${row}`);
    await pick(user, "late.csv", `campaign,url\n${rows("a")}Autumn,https://example.com/\n${rows("b")}`);
    await user.field("Campaign").fill("Spring");
    await user.sees("Campaign: Spring", user.region("Preview"));
    await user.press("Start the job");
    await user.press("Take campaigns from “campaign”");
    await user.press("Start the job");
    await user.seesFigure("Created", "40,001");
    assert.equal((await server.api("GET", "/campaigns/Autumn")).links, 1);
  },
);

consoleTest("a workbook with two likely sheets asks for one", async ({ user }) => {
  await pick(user, "regions.xlsx", readFileSync(new URL("fixtures/two-sheets.xlsx", import.meta.url)));
  await user.seesMarked("Sheet");
  await user.field("Sheet").selectOption("South");
  await user.seesFact("Sheet", "South", user.region("Preview"));
  await user.press("Start the job");
  await user.seesFact("Sheet", "South", user.region("Details"));
  await user.sees("https://example.com/south/2");
});

consoleTest("another shortener's export is imported, or gets new links", async ({ server, user }) => {
  await pick(user, "import-bitly.csv");
  await user.press("Import it");
  assert.ok(await user.field("Import").isChecked());
  await user.press("Start the job");
  await user.seesFigure("Created", "1");
  assert.equal((await server.visit("spring-sale")).location, "https://example.com/spring");

  await user.open("upload");
  await user.choose("yourls.csv", fixture("import-yourls.csv"));
  await user.press("Make new links");
  await user.press("Start the job");
  await user.seesFigure("Created", "1");
  assert.equal((await server.visit("Ab1")).status, 404);
});

consoleTest("a faulty template is marked, and a missing destination offers a page", async ({ user }) => {
  await pick(user, "crm.csv");
  await user.field("Page").fill("https://{store}.example.com/");
  await user.sees("Correct the page's address");
  await user.seesMarked("Page");
  await user.field("Page").fill("https://example.com/{customer_id}");
  await user.unfold("A message");
  await user.field("Message").fill("Hi {surname}");
  await user.sees("A name in braces is not one of the file's columns");
  await user.seesMarked("Message");
  await user.field("A column of URLs").check();
  await user.press("Use one page for all rows");
  await user.field("Page").waitFor();
});

consoleTest("a column that a job cannot use can be ignored", async ({ user }) => {
  await pick(user, "accounts.csv", "url,Password\nhttps://example.com/a,yes\n");
  await user.press("Ignore “Password”");
  await user.press("Start the job");
  await user.seesFigure("Created", "1");

  await user.open("upload");
  await user.choose("keys.csv", "custom_key,a,b\nsale,https://example.com/1,https://example.com/2\n");
  await user.field("Destination column").selectOption({ label: "a" });
  await user.field("Destination column 2").selectOption({ label: "b" });
  await user.press("Ignore “custom_key”");
  await user.press("Start the job");
  await user.seesFigure("Created", "1");
});

consoleTest(
  "a problem marks the control that its field names, whatever its words",
  async ({ page, user }) => {
    await pick(user, "twice.csv", "url,ref,ref\nhttps://example.com/a,1,2\n");
    await user.seesMarked("Recipient ID column");
    await user.field("Recipient ID column").selectOption("2");

    const json = { code: "column_missing", field: "keyColumn", detail: "urlColumn is not at fault" };
    await page.route("**/api/v1/jobs?*", (route) => route.fulfill({ status: 422, json }));
    await user.press("Start the job");
    await user.seesMarked("Custom key column");
    assert.equal(await page.locator("[aria-invalid=true]").count(), 1);
  },
);
