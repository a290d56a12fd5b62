// Part of the benchmark: prints the milliseconds of each main flow, with the CSV file that it is given.

import { launchBrowser, userOf } from "./support/user.js";

const browser = await launchBrowser();
const page = await browser.newPage();
page.setDefaultTimeout(600_000);
const user = userOf(page, { url: process.env.LINKMILL_URL, adminKey: process.env.LINKMILL_API_KEY });

async function time(name, ...steps) {
  const began = performance.now();
  for (const step of steps) await step();
  console.log(`${Math.round(performance.now() - began)}\t${name}`);
}

// Playwright's own waits look only twice a second after their first few tries.
const shows = (text) => () =>
  page.waitForFunction((text) => document.body.textContent.includes(text), text, { polling: 20 });
const opens = (route) => () => user.open(route);

await time("load and sign in", () => user.signIn("upload"));
await time(
  "choose the file, and see its first rows",
  () => page.getByLabel("Choose a file").setInputFiles(process.argv[2]),
  shows("shop.example.com"),
);
await user.field("Campaign").fill("spring");
await time("upload it, and see the job complete", () => user.press("Start the job"), shows("Completed"));
await time("download its results", async () => {
  const [file] = await Promise.all([page.waitForEvent("download"), user.press("CSV")]);
  await file.path();
});
await time("the page of links", opens("links"), shows("shop.example.com"));
await time("a campaign's charts", opens("campaigns/spring"), shows("All-time click rate"));
await browser.close();
