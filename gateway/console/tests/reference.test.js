import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";

consoleTest("the reference shows every operation, without a key", async ({ page, server, user }) => {
  const spec = await (await fetch(`${server.url}/api/openapi.json`)).json();
  await page.goto(`${server.url}/api/docs`);
  await page.getByRole("heading", { name: "API reference" }).waitFor();

  const routes = Object.entries({ ...spec.paths, ...spec.webhooks }).flatMap(([path, item]) =>
    Object.keys(item).map((method) => method.toUpperCase() + path),
  );
  assert.deepEqual((await page.locator(".route").allTextContents()).sort(), routes.sort());
  const leadNowhere = (links) =>
    links.map((link) => link.hash.slice(1)).filter((id) => !document.getElementById(id));
  assert.deepEqual(await page.locator("a[href^='#']").evaluateAll(leadNowhere), []);

  const clicked = page.locator("#post-linkClicked");
  await user.sees("People have clicked", clicked);
  await user.sees(/"variant": "b",\s+"outcome": "redirected"/, clicked);

  const create = page.locator("#post-api-v1-links");
  await user.sees("The destination.", create);
  await user.sees(/curl -X POST .*"longUrl": "https:\/\/example.com/s, create);
  await user.sees('"shortUrl": "https://go.example.com/', create);
  await create.getByText("4XX", { exact: true }).click();
  await user.sees("A stable name for programs to test.", create);
});
