import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { sendCampaign, visitsStored } from "./support/campaign.js";
import { consoleTest } from "./support/console.js";
import { eventually } from "./support/server.js";

consoleTest("a link lists its visits, newest first and a page at a time", async ({ server, user }) => {
  await sendCampaign(server);
  await user.signIn("links/ann-hero");
  const visits = [
    "Redirected|Person|german|Germany|Desktop|Firefox|news.example",
    "Redirected|Person|german|Germany|Mobile|Safari|",
    "Redirected|Bot|||||",
  ];
  await user.seesRows("Visits", visits, 1);

  await server.api("PATCH", "/links/ann-hero", { paused: true });
  for (let visit = 0; visit < 50; visit++) await server.visit("ann-hero");
  await visitsStored(server, 55);
  await user.press("Refresh the visits");
  const refused = Array(50).fill("Refused: paused|Person|||Mobile|Safari|");
  await user.seesRows("Visits", refused, 1);
  await user.press("Show more");
  await user.seesRows("Visits", [...refused, ...visits], 1);
});

consoleTest("rules and sides show their names", async ({ server, user }) => {
  const split = [
    { name: "red", longUrl: "https://example.com/1", weight: 3 },
    { longUrl: "https://example.com/2", weight: 1 },
  ];
  const rules = [{ name: "app", device: "ios", longUrl: "https://example.com/app" }, { split }];
  const { key } = await server.api("POST", "/links", { longUrl: "https://example.com/", rules });
  await user.signIn(`links/${key}`);
  await user.seesRows("Rules", [
    "app|device: ios|https://example.com/app",
    "|Everyone|red: 75% to https://example.com/1 b: 25% to https://example.com/2",
  ]);
});

consoleTest(
  "an endpoint gets clicks if it asks, and shows how far it is",
  async ({ page, server, user, t }) => {
    let status = 500;
    const receiver = createServer((_request, response) => response.writeHead(status).end());
    await once(receiver.listen(0, "127.0.0.1"), "listening");
    t.after(() => receiver.close().closeAllConnections());
    const endpoint = async () => (await server.api("GET", "/webhooks")).items[0];
    const { key } = await server.api("POST", "/links", { longUrl: "https://example.com/" });

    await user.signIn("webhooks");
    await user.press("Add endpoint");
    await user.field("URL").fill(`http://127.0.0.1:${receiver.address().port}/hook`);
    assert.equal(await user.field("When people click links").isChecked(), false);
    await user.field("When people click links").check();
    await user.confirm("Add endpoint");
    await user.sees("Signing secret", user.dialog);
    await page.keyboard.press("Escape");
    await user.sees("No visits waiting.");

    await server.visit(key);
    await user.sees("1 visit waiting. Next attempt:");
    await user.sees(/The last attempt failed: .*500/);
    await user.press("Disable");
    await user.sees("1 visit waiting. When you enable it, it goes on where it stopped.");
    await server.visit(key);
    await user.sees("2 visits waiting.");
    status = 204;
    await user.press("Enable");
    await eventually("the clicks to be sent", async () => (await endpoint()).clicks.waiting === 0);
    await user.sees("No visits waiting.");
  },
);
