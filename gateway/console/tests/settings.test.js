import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { startNeighbour } from "./support/neighbour.js";
import { eventually } from "./support/server.js";

consoleTest("a new key is shown once, and works until it is revoked", async ({ page, server, user }) => {
  await user.signIn("keys");
  await user.press("New key");
  await user.field("Name").fill("Dashboard");
  await user.field("Access").selectOption("read");
  await user.confirm("Create key");
  await user.press("Copy");
  await user.sees("Copied");
  const key = await user.clipboard();
  assert.deepEqual((await (await server.identify(key)).json()).scopes, ["read"]);
  await page.keyboard.press("Escape");
  await page.getByText(key).waitFor({ state: "detached" });

  await user.press("Revoke", user.row("Dashboard"));
  await user.confirm("Revoke key");
  await user.sees("No API keys yet");
  await server.refuses(key);
});

consoleTest("a domain is added, changed, used and removed", async ({ page, server, user }) => {
  await user.signIn("domains");
  for (const name of ["go.example.org", "spare.example.org"]) {
    await user.press("Add domain");
    await user.field("Domain").fill(name);
    await user.confirm("Add domain");
  }
  await user.press("Edit", user.row("go.example.org"));
  await user.field("Home page").fill("https://www.example.org/");
  await user.confirm("Save");
  await user.sees("https://www.example.org/", user.row("go.example.org"));
  await user.press("Remove", user.row("spare.example.org"));
  await user.confirm("Remove domain");
  const added = (await server.api("GET", "/domains")).items.filter((domain) => !domain.default);
  assert.deepEqual(
    added.map(({ name, rootUrl }) => [name, rootUrl]),
    [["go.example.org", "https://www.example.org/"]],
  );

  await user.open();
  await user.field("Long URL").fill("https://example.com/own");
  await page.getByText("Options").click();
  await user.field("Short domain").selectOption("go.example.org");
  await user.press("Shorten");
  await page.getByRole("link", { name: "Details" }).click();
  await page.getByRole("heading", { name: "go.example.org/" }).waitFor();
});

consoleTest(
  "an endpoint gets a delivery, which is listed and can be sent again",
  async ({ page, server, user, t }) => {
    const received = [];
    const receiver = await startNeighbour(t);
    receiver.http.on("request", (request, response) => {
      received.push(request.headers["webhook-id"]);
      response.writeHead(204).end();
    });
    const url = `${receiver.url}/hook`;

    await user.signIn("webhooks");
    await user.press("Add endpoint");
    await user.field("URL").fill(url);
    await user.field("When a job fails").uncheck();
    await user.confirm("Add endpoint");
    const [endpoint] = (await server.api("GET", "/webhooks")).items;
    assert.deepEqual(endpoint.events, ["job.completed", "job.canceled"]);
    await user.sees(endpoint.secret, user.dialog);
    await user.press("Replace");
    await user.confirm("Replace secret");
    const { secret } = await server.api("GET", `/webhooks/${endpoint.id}`);
    assert.notEqual(secret, endpoint.secret);
    await user.sees(secret, user.dialog);
    await page.keyboard.press("Escape");

    await server.runJob("url\nhttps://example.com/\n");
    await eventually("the delivery", () => received.length === 1);
    await user.press("Refresh");
    const delivery = user.region("Deliveries").getByRole("row", { name: url });
    await user.sees("Delivered", delivery);
    await user.press("Send again", delivery);
    await eventually("the second attempt", () => received.length === 2);
    await delivery.getByRole("cell", { name: "2", exact: true }).waitFor();
    await user.press("Attempts", delivery);
    await user.sees(received[1], user.dialog);
    await page.keyboard.press("Escape");

    await user.press("Disable");
    await user.sees("Disabled");
    await user.press("Delete");
    await user.confirm("Delete endpoint");
    await user.sees("No endpoints yet");
  },
);
