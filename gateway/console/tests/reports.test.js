import assert from "node:assert/strict";
import { CAMPAIGN, sendCampaign } from "./support/campaign.js";
import { consoleTest } from "./support/console.js";
import { linesOf } from "./support/files.js";

const CAMPAIGN_PAGE = `campaigns/${encodeURIComponent(CAMPAIGN)}`;

consoleTest("a campaign's report is by variant, label, tag or link", async ({ server, user }) => {
  await sendCampaign(server);
  await user.signIn(CAMPAIGN_PAGE);
  await user.seesFigure("Clicked recipients", "50%");
  await user.seesFigure("Clicked links", "2 of 5 links");
  await user.seesFigure("Conversions", "2");
  await user.seesFigure("Revenue", "€49.90");
  await user.seesFigure("Revenue", "¥1,200");
  await user.seesRows("Report", ["german|2|1|1|1|100%|€49.90", "french|1|1|1|1|100%|¥1,200"]);

  await user.field("Label").check();
  await user.seesRows("Report", [
    "hero|3|50% 2 of 4|50% 2 of 4|2|€49.90 ¥1,200",
    "footer|0|0% 0 of 1|0% 0 of 1|0|",
  ]);
  await user.field("Tag").check();
  await user.sees("vip", user.region("Report"));
  await user.field("Tag prefix").fill("store:");
  await user.seesRows("Report", [
    "store:Leeds|2|50% 1 of 2|100% 1 of 1|1|€49.90",
    "store:York|1|50% 1 of 2|50% 1 of 2|1|¥1,200",
  ]);
  await user.field("Link").check();
  await user.region("Report").getByRole("link", { name: "bob-hero" }).click();
  await user.row("ann-hero").waitFor({ state: "detached" });
  await user.sees("bob-hero");
});

consoleTest(
  "the workspace's campaigns stand side by side, and its clicks are saved",
  async ({ server, user }) => {
    await sendCampaign(server);
    await user.signIn("reports");
    await user.seesFigure("Clicks", "4");
    await user.seesRows("Report", [
      `${CAMPAIGN}|3|40% 2 of 5|50% 2 of 4|2|€49.90 ¥1,200`,
      "Week 1|1|100% 1 of 1||0|",
    ]);
    await user.press("Download clicks");
    const all = await user.download("Download");
    assert.deepEqual([all.name, linesOf(all).length], ["clicks.csv", 6]);

    await user.open(CAMPAIGN_PAGE);
    await user.seesFigure("Bots", "1");
    await user.press("Download clicks");
    await user.field("Format").selectOption("JSON Lines");
    const refs = linesOf(await user.download("Download")).map((line) => JSON.parse(line).ref);
    assert.deepEqual(refs.sort(), ["ann", "ann", "ann", "bob"]);
  },
);

consoleTest("figures follow the period, or say that they are of all time", async ({ page, server, user }) => {
  await sendCampaign(server);
  // Ten days on, "7 days" starts after the clicks. The server is told of that end, which it would take to be now.
  const later = new Date(Date.now() + 10 * 86_400_000);
  await page.clock.setFixedTime(later);
  const zones = new Set();
  await page.route(/[?&]from=/, (route) => {
    const url = new URL(route.request().url());
    zones.add(url.searchParams.get("timeZone"));
    url.searchParams.set("to", later.toISOString());
    return route.continue({ url: url.href });
  });
  await user.signIn(CAMPAIGN_PAGE);
  await user.seesFigure("Clicked links", "40%");
  await user.field("7 days").check();
  await user.seesFigure("Clicks", "0");
  await user.seesFigure("Clicked links", "0 of 5 links");
  await user.seesFigure("Conversions", "0");
  await user.seesFigure("All-time click rate", "40%");
  await user.seesFigure("Last click", "of all time");
  await user.sees("Nothing to report");
  await user.press("Download clicks");
  await user.sees("The last 7 days", user.dialog);
  assert.doesNotMatch((await user.download("Download")).bytes.toString(), /ann-hero/);
  assert.deepEqual([...zones], ["Europe/Berlin"]);
});
