// A browser, and what a user does in it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { chromium } from "playwright-core";
import { eventually } from "./server.js";

export const launchBrowser = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });

/** What a user does, in the words of the page. */
export function userOf(page, server) {
  const user = {
    open: (route = "") => page.goto(`${server.url}/console#/${route}`),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    field: (label, within = page) => within.getByLabel(label, { exact: true }),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    row: (text) => page.getByRole("row").filter({ hasText: text }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    dialog: page.getByRole("dialog"),
    clipboard: () => page.evaluate(() => navigator.clipboard.readText()),

    unfold: (summary) => page.locator("summary").filter({ hasText: summary }).click(),
    seesMarked: (label) => user.field(label).and(page.locator("[aria-invalid=true]")).waitFor(),

    /** Waits until a list of facts has this value under this label. */
    seesFact: (label, value, within = page) =>
      within
        .locator("dl > div")
        .filter({ has: page.getByText(label, { exact: true }) })
        .getByText(value)
        .first()
        .waitFor(),

    /** Waits until the large number with this label has this value. */
    seesFigure: (name, value) =>
      page.getByRole("group", { name, exact: true }).getByText(value, { exact: true }).waitFor(),

    /** Waits until a card's table has these rows, with `|` between cells. `skip` leaves out the first columns. */
    async seesRows(title, wanted, skip = 0) {
      const textsOf = (rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText));
      let shown;
      const matches = async () => {
        const rows = await user.region(title).locator("tbody tr").evaluateAll(textsOf);
        shown = rows.map((cells) => cells.slice(skip).join("|").replace(/\s+/g, " "));
        return isDeepStrictEqual(shown, wanted);
      };
      await eventually(`the rows of ${title}`, matches).catch(() => assert.deepEqual(shown, wanted));
    },

    async signIn(route = "", key = server.adminKey) {
      await user.open(route);
      await user.field("API key").fill(key);
      await user.press("Sign in");
      await page.getByRole("heading", { level: 1 }).filter({ hasNotText: "Sign in" }).waitFor();
    },

    /** Presses a dialog's button, and waits for that dialog to go. */
    async confirm(name) {
      await user.press(name, user.dialog);
      await user.dialog.getByRole("button", { name, exact: true }).waitFor({ state: "detached" });
    },

    async download(name, within) {
      const [file] = await Promise.all([page.waitForEvent("download"), user.press(name, within)]);
      return { name: file.suggestedFilename(), bytes: await readFile(await file.path()) };
    },

    choose: (name, content) =>
      page.getByLabel("Choose a file").setInputFiles({ name, mimeType: "", buffer: Buffer.from(content) }),

    async drop(name, content) {
      const dataTransfer = await page.evaluateHandle(
        ([name, bytes]) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([new Uint8Array(bytes)], name));
          return transfer;
        },
        [name, [...Buffer.from(content)]],
      );
      await page.getByText("Drop a file here").dispatchEvent("drop", { dataTransfer });
    },
  };
  return user;
}
