import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";

const LINK = { longUrl: "https://example.com/a", key: "sale", campaign: "spring", ref: "c-1" };

consoleTest("resuming a link says that its campaign still stops it", async ({ server, user }) => {
  await server.api("POST", "/links", LINK);
  await server.api("PATCH", "/links/sale", { paused: true });
  await server.api("PATCH", "/campaigns/spring", { paused: true });
  await user.signIn("links");
  await user.press("Resume", user.row("sale"));
  await user.sees("the link still does not work: its campaign is paused");
  await user.sees("Campaign paused", user.row("sale"));
});

consoleTest("a campaign gets a fallback, and gives its QR codes as a zip file", async ({ server, user }) => {
  await server.api("POST", "/links", LINK);
  await user.signIn("campaigns/spring");
  await user.press("Fallback");
  await user.field("Fallback URL").fill("https://example.com/over");
  await user.confirm("Save");
  assert.equal((await server.api("GET", "/campaigns/spring")).fallbackUrl, "https://example.com/over");

  await user.press("Export");
  await user.field("Format").selectOption("qr-png");
  const { name, bytes } = await user.download("Download");
  assert.deepEqual([name, bytes.includes("c-1.png")], ["spring-qr-png.zip", true]);
});

consoleTest("a domain gets its own pages, a prefix and an app file", async ({ server, user }) => {
  await user.signIn("domains");
  await user.press("Add domain");
  await user.field("Domain").fill("go.example.org");
  await user.field("Page for ended links").fill("https://example.com/over");
  await user.field("Key prefix").fill("ACME/");
  await user.unfold("Open links in your app");
  await user.field("Android app file").fill('[{"relation": ');
  await user.press("Add domain", user.dialog);
  await user.sees("The Android app file is not JSON");
  await user.field("Android app file").fill('[{"relation": []}]');
  await user.confirm("Add domain");

  await user.press("Edit", user.row("go.example.org"));
  await user.field("Page for ended links").fill("");
  await user.confirm("Save");
  const { endedUrl, keyPrefix, assetLinks } = await server.api("GET", "/domains/go.example.org");
  assert.deepEqual([endedUrl, keyPrefix, assetLinks], [null, "ACME/", [{ relation: [] }]]);
});
