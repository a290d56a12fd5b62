import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { addPerson } from "./support/people.js";
import { eventually } from "./support/server.js";

consoleTest("a host is blocked and unblocked", async ({ server, user }) => {
  const { key } = await server.api("POST", "/links", { longUrl: "https://www.phishing.example/" });
  const answers = (status) =>
    eventually(`status ${status}`, async () => (await server.visit(key)).status === status);
  await user.signIn("blocklist");
  await user.press("Block a host");
  await user.field("Host").fill("phishing.example");
  await user.confirm("Block host");
  await answers(410);

  await user.press("Unblock", user.row("phishing.example"));
  await user.confirm("Unblock host");
  await user.sees("No host is blocked");
  await answers(302);
});

consoleTest("dead letters are listed and replayed", async ({ page, user }) => {
  // Nothing that a user can send makes a dead letter, so the first list is made up. The replay is the server's.
  const letter = { lane: "visits", reason: "it cannot be read", content: "12 bytes" };
  const json = { items: [letter, letter], nextCursor: null };
  await page.route("**/dead-letters", (route) => route.fulfill({ json }), { times: 1 });
  await user.signIn("dead-letters");
  await user.seesRows("Messages", Array(2).fill("12 bytes|visits|It cannot be read"));
  await user.press("Replay all");
  await user.sees("0 messages put back");
  await user.sees("No dead letters");
});

consoleTest("an admin is not offered the operator's pages", async ({ page, server, user }) => {
  await addPerson(server, "ann@example.com", { role: "admin" });
  await user.signInAs("ann@example.com");
  const titles = { workspaces: "Workspaces", blocklist: "Blocklist", "dead-letters": "Dead letters" };
  for (const [route, name] of Object.entries(titles)) {
    assert.equal(await page.getByRole("link", { name }).count(), 0);
    await user.open(route);
    await page.getByRole("heading", { name }).waitFor();
    await user.sees("Only an operator");
  }
});
