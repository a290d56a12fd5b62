import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { consoleTest } from "./support/console.js";
import { linesOf } from "./support/files.js";

const RECIPIENTS = `Customer,Website,Offer page
007,https://example.org/ada,https://example.com/offer
008,https://example.org/bo,ftp://example.com/offer
009,https://example.org/cy,https://example.com/offer
`;

consoleTest(
  "a dropped file becomes links from the columns that the user picks",
  async ({ page, server, user }) => {
    await user.signIn("upload");
    await user.drop("spring.csv", RECIPIENTS);
    await user.sees("https://example.org/ada", user.region("First rows"));
    await user.field("Destination column").selectOption("Offer page");
    await user.field("Recipient ID column").selectOption("Customer");
    await user.sees("Destination", page.getByRole("columnheader", { name: "Offer page" }));
    await user.sees("Recipient ID", page.getByRole("columnheader", { name: "Customer" }));
    await user.field("Campaign").fill("Spring");
    await user.press("Start the job");

    await user.sees("Completed");
    await user.seesFigure("Created", "2");
    await user.seesFigure("Failed", "1");
    const failure = user.region("Failed rows").getByRole("row", { name: "008" });
    assert.equal(await failure.getByRole("cell").first().innerText(), "3");
    assert.match(await failure.getByRole("cell").last().innerText(), /http/);

    const result = await user.download("CSV");
    assert.equal(result.name, "spring-short.csv");
    const [header, ...rows] = linesOf(result);
    assert.equal(header, "Customer,Website,Offer page,short_url,status,error");
    const { items } = await server.api("GET", "/links?campaign=Spring&ref=007");
    assert.equal(
      rows[0],
      `007,https://example.org/ada,https://example.com/offer,${items[0].shortUrl},created,`,
    );
    assert.equal(rows.length, 3);
    const failed = linesOf(await user.download("Download failed rows")).slice(1);
    assert.deepEqual(failed, [rows[1]]);

    await user.press("Erase");
    await user.confirm("Erase job");
    await user.sees("No jobs yet");
  },
);

consoleTest("a file in another charset is not sent until the charset is picked", async ({ server, user }) => {
  await user.signIn("upload");
  await user.drop("old.csv", Buffer.from("url\nhttps://example.com/café\n", "latin1"));
  await user.sees("Pick the character set");
  await user.press("Start the job");
  await user.field("Character set").selectOption("windows-1252");
  await user.sees("https://example.com/café");
  assert.deepEqual((await server.api("GET", "/jobs")).items, []);
  await user.press("Start the job");
  await user.sees("https://example.com/caf%C3%A9");
});

consoleTest("a packed file that is larger than the preview is sent whole", async ({ page, user }) => {
  const links = Array.from({ length: 8000 }, (_, row) => ({ longUrl: `https://example.com/größe/${row}` }));
  await user.signIn("upload");
  const buffer = gzipSync(JSON.stringify({ links }));
  await page.getByLabel("Choose a file").setInputFiles({ name: "all.json.gz", mimeType: "", buffer });
  await user.sees("https://example.com/größe/0", user.region("First rows"));
  await user.press("Start the job");
  await user.seesFigure("Created", "8,000");
});

consoleTest(
  "a column is the one that was picked, even if another is named like its number",
  async ({ user }) => {
    await user.signIn("upload");
    await user.drop("numbers.csv", "#2,url\nhttps://example.com/old,https://example.com/new\n");
    await user.field("Destination column").selectOption({ label: "url" });
    await user.press("Start the job");
    await user.sees("https://example.com/new", user.region("Download the result"));
  },
);

consoleTest("the order of day and month is asked for before any row can fail", async ({ server, user }) => {
  await user.signIn("upload");
  await user.drop("dates.csv", "url,expires_at\nhttps://example.com/a,03/04/2041\n");
  await user.sees("Say whether the day or the month comes first");
  await user.field("Date order").selectOption("dmy");
  await user.press("Start the job");
  await user.seesFigure("Created", "1");
  const [link] = (await server.api("GET", "/links")).items;
  assert.equal(Date.parse(link.expiresAt), Date.parse("2041-04-04T00:00:00+02:00"));
});

consoleTest("recipients of one URL get a link each once their column is picked", async ({ user }) => {
  const rows = Array.from({ length: 200 }, (_, row) => `c-${row},https://example.com/offer\n`);
  await user.signIn("upload");
  await user.drop("same.csv", `Customer,URL\n${rows.join("")}`);
  await user.sees("Pick the column that tells your recipients apart");
  await user.field("Recipient ID column").selectOption("Customer");
  await user.press("Start the job");
  await user.seesFigure("Created", "200");
});

consoleTest("a file of an unknown kind is refused with advice", async ({ user }) => {
  await user.signIn("upload");
  await user.drop("list.numbers", "anything");
  await user.sees("Save it as CSV");
});

consoleTest(
  "starting again after a lost answer does not make a second job",
  async ({ page, server, user }) => {
    await user.signIn("upload");
    await user.drop("once.txt", "https://example.com/a\n");
    // The server gets the upload, and the page gets no answer.
    const loseAnswer = async (route) => {
      await route.fetch({ postData: "https://example.com/a\n" });
      await route.abort();
    };
    await page.route("**/api/v1/jobs?*", loseAnswer, { times: 1 });
    await user.press("Start the job");
    await user.sees("The server cannot be reached");
    await user.press("Start the job");
    await user.seesFigure("Created", "1");
    assert.equal((await server.api("GET", "/jobs")).items.length, 1);
  },
);
