// A server without a worker keeps its jobs waiting for as long as a test needs.

import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";

const NO_WORKER = { flags: ["--roles", "gateway"] };
const TWO_ROWS = "url\nhttps://example.com/a\nhttps://example.com/b\n";

consoleTest(
  "a job is followed to its end, through an outage",
  async ({ page, server, user }) => {
    const job = await server.api("POST", "/jobs", TWO_ROWS);
    await user.signIn(`jobs/${job.id}`);
    await user.sees("0 of 2 rows");

    const halfway = (route) => route.fulfill({ json: { ...job, status: "running", created: 1 } });
    await page.route("**/jobs/*?wait=1", halfway);
    await user.sees("1 of 2 rows");
    assert.equal(await page.evaluate(() => document.querySelector("progress").position), 0.5);
    await page.unrouteAll({ behavior: "wait" });

    await server.stop();
    await user.sees("This page keeps trying");
    await server.start();
    await user.sees("Download the result");
    await user.seesFigure("Created", "2");
  },
  NO_WORKER,
);

consoleTest(
  "a waiting job can be stopped",
  async ({ page, server, user }) => {
    await server.api("POST", "/jobs?name=wrong.csv", TWO_ROWS);
    await user.signIn("jobs");
    await page.getByRole("link", { name: "wrong.csv" }).click();
    await user.press("Stop");
    await user.confirm("Stop job");
    await user.seesFigure("Canceled", "2");
  },
  NO_WORKER,
);

consoleTest(
  "one link that has to wait is shown once it is made",
  async ({ page, server, user }) => {
    await user.signIn();
    await user.field("Long URL").fill("https://example.com/late");
    await Promise.all([page.waitForRequest("**/jobs/*?wait=1"), user.press("Shorten")]);
    await server.start();
    await page.getByRole("link", { name: "Details" }).click();
    await page.getByRole("link", { name: "https://example.com/late" }).waitFor();
  },
  NO_WORKER,
);
