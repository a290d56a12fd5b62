import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { eventually } from "./support/server.js";

const answers = (server, key, status) =>
  eventually(`${key} to answer ${status}`, async () => (await server.visit(key)).status === status);

consoleTest(
  "one URL is shortened and copied with the keyboard, and has a QR code",
  async ({ page, server, user }) => {
    await user.signIn();
    await user.field("Long URL").fill("https://example.com/offer?c=17");
    await page.keyboard.press("Enter");
    await user.sees("https://example.com/offer?c=17");
    await page.keyboard.press("Enter");
    await user.sees("Copied");
    const [link] = (await server.api("GET", "/links")).items;
    assert.equal(await user.clipboard(), link.shortUrl);
    assert.deepEqual(await server.visit(link.key), {
      status: 302,
      location: "https://example.com/offer?c=17",
    });

    await user.press("QR code");
    const picture = user.dialog.getByRole("img");
    assert.ok((await picture.evaluate((image) => image.decode().then(() => image.naturalWidth))) >= 1024);
    const saved = await user.download("SVG");
    assert.equal(saved.name, `${link.key}.svg`);
    assert.match(saved.bytes.toString(), /<svg/);
  },
);

consoleTest(
  "a refused link keeps what was typed, and its options reach the link",
  async ({ page, server, user }) => {
    await user.signIn();
    await user.field("Long URL").fill("john.smith");
    await page.getByText("Options").click();
    await user.field("Custom key").fill("sale/früh");
    await user.field("Tags").fill("sms, spring");
    await user.field("Expires").fill("2040-07-01T12:00");
    await user.press("Shorten");
    await user.sees("john.smith", page.getByRole("alert"));

    await user.field("Long URL").fill("https://example.com/sale");
    await user.press("Shorten");
    await page.getByRole("link", { name: "Details" }).click();
    await user.sees("Jul 1, 2040");
    const link = await server.api("GET", `/links/${encodeURIComponent("sale/früh")}`);
    assert.deepEqual(link.tags, ["sms", "spring"]);
    assert.equal(Date.parse(link.expiresAt), Date.parse("2040-07-01T10:00:00Z"));
  },
);

consoleTest("a link is found, edited, paused and deleted", async ({ server, user }) => {
  const expiresAt = "2040-01-01T00:00:42Z";
  const { key } = await server.api("POST", "/links", { longUrl: "https://example.com/typo", expiresAt });
  await server.api("POST", "/links", { longUrl: "https://example.com/other" });
  await user.signIn("links");
  await user.sees("example.com/other");
  await user.field("Search links").fill("TYPO");
  await user.row("example.com/other").waitFor({ state: "detached" });

  const row = user.row(key);
  await user.press("Edit", row);
  await user.field("Destination").fill("https://example.com/right");
  await user.confirm("Save");
  await user.sees("https://example.com/right", row);
  const saved = await server.api("GET", `/links/${key}`);
  assert.equal(saved.longUrl, "https://example.com/right");
  assert.equal(Date.parse(saved.expiresAt), Date.parse(expiresAt), "an untouched time keeps its seconds");

  await user.press("Pause", row);
  await user.sees("Paused", row);
  await answers(server, key, 410);
  await user.press("Resume", row);
  await answers(server, key, 302);

  await user.press("Delete", row);
  await user.confirm("Delete link");
  await user.sees("No links match");
  await answers(server, key, 410);
});

consoleTest(
  "a long list comes a page at a time, and a search looks through all of it",
  async ({ page, server, user }) => {
    const rows = Array.from({ length: 30_000 }, (_, row) => `https://example.com/${row}/end`);
    await server.runJob(`url\n${rows.join("\n")}\n`);
    await user.signIn("links");
    const shown = page.locator("tbody tr");
    await shown.nth(49).waitFor();
    assert.equal(await shown.count(), 50);
    await user.press("Show more");
    await shown.nth(99).waitFor();

    for (const wanted of [rows[0], rows.at(-1)]) {
      await user.field("Search links").fill(wanted.slice("https://".length));
      await shown.nth(1).waitFor({ state: "detached" });
      await user.sees(wanted);
    }
  },
);

consoleTest("a link shows its label, its other keys and its last edit", async ({ server, user }) => {
  await server.runJob("url,link_label,custom_key\nhttps://example.com/a,hero,labelled\n");
  const imported =
    "Link,Custom Link,Date created,Destination URL\nbit.ly/3xQ,bit.ly/sale,2020-10-26,https://example.com/b\n";
  await server.runJob(imported, { mode: "import" });
  await user.signIn("links");
  await user.sees("hero", user.row("labelled"));
  await user.open("links/labelled");
  await user.seesFact("Label", "hero");

  const { key, aliases } = (await server.api("GET", "/links")).items.find((link) => link.key !== "labelled");
  const { updatedAt } = await server.api("PATCH", `/links/${key}`, { title: "Sale" });
  await user.open(`links/${key}`);
  await user.seesFact("Also answers as", aliases[0].replace("http://", ""));
  const day = new Date(updatedAt).toLocaleDateString("en-US", {
    dateStyle: "medium",
    timeZone: "Europe/Berlin",
  });
  await user.seesFact("Last edited", day);
});

consoleTest("a link can ask its visitors to confirm, and stop asking", async ({ page, server, user }) => {
  const box = page.getByLabel("Have visitors press a button");
  await user.signIn();
  await user.field("Long URL").fill("https://example.com/offer");
  await user.unfold("Options");
  await user.unfold("Limits");
  await box.check();
  await user.press("Shorten");
  await page.getByRole("link", { name: "Details" }).click();
  await user.seesFact("Confirmation", "Visitors press a button");

  await user.press("Edit");
  await user.unfold("Limits");
  await box.uncheck();
  await user.confirm("Save");
  assert.equal((await server.api("GET", "/links")).items[0].confirm, false);
});
