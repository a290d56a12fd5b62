import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { addPerson, addWorkspaces } from "./support/people.js";
import { eventuallyEqual } from "./support/server.js";

const ANN = "ann@example.com";

function seesActions(within, wanted) {
  return eventuallyEqual(() => within.locator("tbody .name").allInnerTexts(), wanted);
}

consoleTest("the trail says who did what, and is filtered", async ({ page, server, user }) => {
  await addPerson(server, ANN, { role: "admin" });
  const link = await server.api("POST", "/links", { longUrl: "https://example.com/old", key: "offer" });
  await server.api("PATCH", "/links/offer", {
    longUrl: "https://example.com/new",
    expiresAt: "2099-01-01T11:00:00Z",
  });
  await server.api("POST", "/campaigns", { name: "spring" });
  await user.signInAs(ANN, "audit");
  assert.equal(await page.getByRole("radio").count(), 0);

  const edit = user.row("Edited a link");
  await user.sees("Destination: https://example.com/old → https://example.com/new", edit);
  await user.sees(/Expires: none → Jan 1, 2099, 12:00\sPM/, edit);
  await user.sees("admin key", edit);
  await user.row("Made a link").locator("summary").click();
  await user.sees("Destination: https://example.com/old", user.row("Made a link"));

  await user.field("Action").selectOption("link");
  await seesActions(page, ["Edited a link", "Made a link"]);
  await user.field("Action").selectOption("");
  await user.field("Who").fill("ann@");
  await seesActions(page, ["Signed in", "Signed in", "Joined"]);
  await user.field("Subject").fill("spring");
  await user.sees("No entries match");
  await user.field("Who").fill("");
  await seesActions(page, ["Made a campaign"]);
  await page.reload();
  await seesActions(page, ["Made a campaign"]);

  await user.field("Subject").fill("offer");
  await edit.getByRole("link").click();
  await page.getByRole("heading", { name: link.shortUrl.replace("http://", "") }).waitFor();
});

consoleTest("an operator also reads the server's own trail", async ({ page, server, user }) => {
  await addWorkspaces(server, "sales");
  await server.api("POST", "/blocklist", { host: "phishing.example" });
  await user.signIn("audit");
  await user.sees("No entries yet");
  await page.getByRole("radio", { name: "The server's own" }).click();
  await user.sees("sales", user.row("Made a workspace"));
  await user.field("Action").selectOption("host.blocked");
  await seesActions(page, ["Blocked a host"]);
});

consoleTest("a link's page has its history, also for someone who may only read", async (test) => {
  const { page, server, user } = test;
  await server.runJob("url,custom_key\nhttps://example.com/,offer\n", { name: "list.csv" });
  await server.api("PATCH", "/links/offer", { title: "Spring", paused: true });
  await addPerson(server, ANN, { role: "read" });
  await user.signInAs(ANN, "links/offer");
  await seesActions(user.region("History"), ["Edited a link", "Started a job"]);
  await user.sees("Title: none → Spring", user.region("History"));
  await user.sees("Paused: no → yes", user.region("History"));
  await user.row("Started a job").getByRole("link").click();
  await page.getByRole("heading", { name: "list.csv" }).waitFor();

  await user.open("audit");
  await user.sees("needs admin access");
});
