import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { startNeighbour } from "./support/neighbour.js";

/** What a page may send without asking the server first. It runs in the browser. */
const postBlindly = ([url, body]) =>
  fetch(url, { method: "POST", mode: "no-cors", credentials: "include", body }).then(
    () => {},
    () => {},
  );

// Another port is another origin but the same site, so the browser does send the cookie: only the server can refuse.
consoleTest(
  "a page of another origin cannot use the session",
  async ({ page, server, user, newTab, origins, t }) => {
    const api = `${server.url}/api/v1`;
    const rotate = `${api}/webhooks/secret/rotate`;
    const secret = async () => (await server.api("GET", "/webhooks/secret")).secret;
    const neighbour = await startNeighbour(t);
    const form = `<form method="post" action="${rotate}"><button>Send</button></form>`;
    neighbour.http.on("request", (_, response) =>
      response.writeHead(200, { "content-type": "text/html" }).end(form),
    );
    origins.add(neighbour.url);
    const link = await server.api("POST", "/links", { longUrl: "https://example.com/" });
    const before = await secret();
    await user.signIn();

    const other = await newTab();
    await other.page.goto(neighbour.url);
    await other.page.evaluate(postBlindly, [rotate]);
    await other.page.evaluate(postBlindly, [`${api}/campaigns`, JSON.stringify({ name: "planted" })]);
    await other.page.evaluate(postBlindly, [`${api}/jobs`, "url\nhttps://example.com/planted\n"]);
    for (const path of [`/links/${link.key}`, "/session"]) {
      const remove = (url) => fetch(url, { method: "DELETE", credentials: "include" });
      await assert.rejects(other.page.evaluate(remove, api + path), /Failed to fetch/);
    }
    const [answer] = await Promise.all([other.page.waitForResponse(rotate), other.user.press("Send")]);
    assert.match(await answer.request().headerValue("cookie"), /linkmill_session=/);
    assert.equal(answer.status(), 403);

    assert.equal(await secret(), before);
    assert.deepEqual((await server.api("GET", "/campaigns")).items, []);
    assert.equal(await server.lastJob(), undefined);
    assert.equal((await server.api("GET", `/links/${link.key}`)).status, "active");

    // The same request does work from the console's own page.
    await page.evaluate(postBlindly, [rotate]);
    assert.notEqual(await secret(), before);
  },
);
