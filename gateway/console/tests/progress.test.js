import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";

/** A real job ends too soon to be watched. The page is told that it is halfway until its routes are removed. */
async function jobShownHalfway(page, server, counts = { created: 1 }) {
  const job = await server.runJob("url\nhttps://example.com/a\nhttps://example.com/b\n", { name: "two.csv" });
  const halfway = { ...job, status: "running", ...counts, finishedAt: null };
  await page.route("**/api/v1/jobs?*", (route) =>
    route.fulfill({ json: { items: [halfway], nextCursor: null } }),
  );
  await page.route(`**/jobs/${job.id}`, (route) => route.fulfill({ json: { ...halfway, created: 0 } }));
  await page.route(`**/jobs/${job.id}?wait=1`, (route) => route.fulfill({ json: halfway }));
  return job;
}

consoleTest("a job is followed to its end, through an outage", async ({ page, server, user }) => {
  const job = await jobShownHalfway(page, server);
  await user.signIn(`jobs/${job.id}`);
  await user.sees("1 of 2 rows");
  assert.equal(await page.evaluate(() => document.querySelector("progress").position), 0.5);

  await server.stop();
  await page.unrouteAll({ behavior: "wait" });
  await user.sees("This page keeps trying");
  await server.start();
  await user.sees("Download the result");
  await user.seesFigure("Created", "2");
});

consoleTest(
  "an upgrade is named as the reason for waiting, and for a refusal",
  async ({ page, server, user }) => {
    const job = await jobShownHalfway(page, server);
    const upgrading = (route) =>
      route.fulfill({ status: 503, json: { code: "upgrading", detail: "try again shortly" } });
    await page.route(`**/jobs/${job.id}?wait=1`, upgrading);
    await page.route(`**/jobs/${job.id}/cancel`, upgrading);
    await user.signIn(`jobs/${job.id}`);
    await user.sees("The server is being upgraded. This page keeps trying.");
    await user.press("Stop");
    await user.press("Stop job", user.dialog);
    await user.sees("The server is being upgraded. Try again shortly", user.dialog);
  },
);

consoleTest("the list of jobs follows a running one", async ({ page, server, user }) => {
  await jobShownHalfway(page, server);
  await user.signIn("jobs");
  await user.sees("50%", user.row("two.csv"));
  await page.unrouteAll({ behavior: "wait" });
  await user.sees("Completed", user.row("two.csv"));
});

consoleTest("rows that an update left unchanged count as done", async ({ page, server, user }) => {
  const job = await jobShownHalfway(page, server, { kind: "update", created: 0, unchanged: 1 });
  await user.signIn("jobs");
  await user.sees("50%", user.row("two.csv"));
  await user.open(`jobs/${job.id}`);
  await user.sees("1 of 2 rows");
});

consoleTest("stopping a job asks the server to cancel it", async ({ page, server, user }) => {
  const job = await jobShownHalfway(page, server);
  await user.signIn(`jobs/${job.id}`);
  await user.press("Stop");
  const [answer] = await Promise.all([page.waitForResponse(`**/${job.id}/cancel`), user.confirm("Stop job")]);
  assert.equal((await answer.json()).id, job.id);
});

consoleTest(
  "one link that the server answers with its job is shown once it is made",
  async ({ page, user }) => {
    await page.route("**/api/v1/links", (route) =>
      route.continue({ headers: { ...route.request().headers(), prefer: "respond-async" } }),
    );
    await user.signIn();
    await user.field("Long URL").fill("https://example.com/late");
    const [answer] = await Promise.all([page.waitForResponse("**/api/v1/links"), user.press("Shorten")]);
    assert.equal(answer.status(), 202);
    await page.getByRole("link", { name: "Details" }).click();
    await page.getByRole("link", { name: "https://example.com/late" }).waitFor();
  },
);
