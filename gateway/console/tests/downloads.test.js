import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { linesOf } from "./support/files.js";

const FILE = "ref;url\nc-1;https://example.com/a\nc-2;https://example.com/a\nc-3;nonsense\n";
const refsIn = ({ bytes }) =>
  bytes
    .toString()
    .match(/\bc-\d\b/g)
    .sort();

consoleTest(
  "results are CSV as the file was, unless plain CSV is asked for",
  async ({ page, server, user }) => {
    await user.signIn(`jobs/${(await server.runJob(FILE)).id}`);
    for (const button of ["CSV", "Download failed rows"]) {
      assert.match((await user.download(button)).bytes.toString(), /^\uFEFFref;url;short_url;/);
    }
    await page.getByLabel("Plain CSV").check();
    assert.equal(linesOf(await user.download("CSV"))[0], "ref,url,short_url,status,error");
  },
);

consoleTest(
  "results and exports have everyone, those who clicked, or those who did not",
  async ({ server, user }) => {
    const job = await server.runJob(FILE, { name: "list.csv" });
    await server.visit((await server.api("GET", "/links?ref=c-1")).items[0].key);
    await server.clicksCounted(1);

    await user.signIn(`jobs/${job.id}`);
    assert.deepEqual(refsIn(await user.download("CSV")), ["c-1", "c-2", "c-3"]);
    await user.field("Recipients").selectOption("Only those who clicked");
    assert.deepEqual(refsIn(await user.download("CSV")), ["c-1"]);
    await user.field("Recipients").selectOption("Only those who did not click");
    const reminder = await user.download("CSV");
    assert.deepEqual([reminder.name, refsIn(reminder)], ["list-not-clicked.csv", ["c-2"]]);

    await user.open("links");
    await user.press("Export");
    assert.deepEqual(refsIn(await user.download("Download")), ["c-1", "c-2"]);
    await user.dialog.waitFor({ state: "detached" });
    await user.press("Export");
    await user.field("Recipients").selectOption("Only those who did not click");
    assert.deepEqual(refsIn(await user.download("Download")), ["c-2"]);
  },
);
