import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { AGENTS, eventually } from "./support/server.js";

const CAMPAIGN = "Spring / 50% off?";

/** Four recipients. The first clicks twice, the second once, and a bot fetches the third's link. */
async function sendCampaign(server) {
  const rows = ["c-1", "c-2", "c-3", "c-4"].map((ref) => `https://example.com/offer,${ref}\n`);
  await server.runJob(`url,ref\n${rows.join("")}`, { campaign: CAMPAIGN });
  const { items } = await server.api("GET", "/links");
  const keys = items.sort((a, b) => a.ref.localeCompare(b.ref)).map((link) => link.key);
  await server.visit(keys[2], { "user-agent": AGENTS.bot });
  await server.visit(keys[0], { "x-country": "DE" });
  await server.visit(keys[0], { "x-country": "DE" });
  await server.visit(keys[1], {
    "x-country": "FR",
    "user-agent": AGENTS.desktop,
    referer: "https://news.example/a",
  });
  await server.clicksCounted(3);
  const counted = async () => (await server.api("GET", "/campaigns")).items[0].clickedLinks === 2;
  await eventually("the clicked links", counted);
  return keys;
}

async function shares(user, title) {
  const items = user.region(title).getByRole("listitem");
  await items.first().waitFor();
  return (await items.allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
}

consoleTest(
  "a campaign shows its clicks, its click rate and where they came from",
  async ({ page, server, user }) => {
    await sendCampaign(server);
    await user.signIn("campaigns");
    await page.getByRole("link", { name: CAMPAIGN }).click();
    await user.seesFigure("Clicks", "3");
    await user.seesFigure("All-time click rate", "50%");
    await user.seesFigure("Bots", "1");
    assert.deepEqual(await shares(user, "Countries"), ["Germany 2 66.7%", "France 1 33.3%"]);
    assert.deepEqual(await shares(user, "Referrers"), [
      "Direct, SMS or email 2 66.7%",
      "news.example 1 33.3%",
    ]);
    assert.deepEqual(await shares(user, "Devices"), ["Mobile 2 66.7%", "Desktop 1 33.3%"]);

    await user.press("Export");
    await user.field("Recipients").selectOption("Only those who clicked");
    const { bytes } = await user.download("Download");
    assert.deepEqual(
      bytes
        .toString()
        .match(/\bc-\d\b/g)
        .sort(),
      ["c-1", "c-2"],
    );
  },
);

consoleTest("a link's chart draws its clicks, and reads them out", async ({ page, server, user }) => {
  const [key] = await sendCampaign(server);
  await user.signIn(`links/${key}`);
  await user.seesFigure("Clicks", "2");
  await user.field("48 hours").check();
  const chart = page.getByRole("img", { name: "Clicks per hour, Europe/Berlin time" });
  // Axes and labels are grey, and only bars are green.
  const hasBar = (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some(
      (red, index) => index % 4 === 0 && data[index + 3] === 255 && data[index + 1] - red > 100,
    );
  };
  await eventually("a bar", () => chart.locator("canvas").evaluate(hasBar));
  await chart.press("ArrowLeft");
  // The hour may have turned since the clicks.
  await user.sees(/: \d clicks?, 0 bots/);
});

consoleTest(
  "the chart of all time holds an old day's sum, which stands before the first click",
  async ({ page, user }) => {
    // This server cannot make old data, so the sum is put into its answers. The first click is on 2 March in
    // Sydney, and noon UTC of its day is on 1 March there.
    const [firstClickAt, noon] = ["2024-03-01T20:00:00Z", Date.parse("2024-03-01T12:00:00Z")];
    let charted;
    await page.route("**/stats?*", async (route) => {
      const stats = await (await route.fetch()).json();
      const day = stats.series.findLast((point) => Date.parse(point.time) <= noon);
      if (day) day.clicks = 40;
      charted = stats.series;
      await route.fulfill({ json: { ...stats, clicks: 40, firstClickAt, lastClickAt: firstClickAt } });
    });
    await user.signIn();
    await user.field("All").check();
    await page.getByRole("img", { name: "Clicks per day, Australia/Sydney time" }).waitFor();
    assert.deepEqual(
      [Date.parse(charted[0].time), charted[0].clicks],
      [Date.parse("2024-02-29T13:00:00Z"), 40],
    );
  },
  { timezoneId: "Australia/Sydney" },
);

consoleTest("a campaign is made, paused and deleted with its links", async ({ page, server, user }) => {
  await user.signIn("campaigns");
  await user.press("New campaign");
  await user.field("Name").fill("Autumn");
  await user.confirm("Create campaign");
  await user.sees("No links yet");
  const { key } = await server.api("POST", "/links", { longUrl: "https://example.com/", campaign: "Autumn" });

  await user.press("Pause");
  await user.sees("Paused", user.row(key));
  await eventually("the link to stop", async () => (await server.visit(key)).status === 410);
  await user.press("Delete", page.locator("main header").first());
  await user.confirm("Delete campaign");
  await user.seesFigure("Deleted", "1");
  await user.sees("Completed");
  await user.open("campaigns");
  await user.sees("No campaigns yet");
});
