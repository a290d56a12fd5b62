// A browser, and what a user does in it.

import { readFile } from "node:fs/promises";
import { chromium } from "playwright-core";
import { PASSWORD } from "./people.js";
import { eventuallyEqual } from "./server.js";

export const launchBrowser = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2",
    ],
  });

/** What a user does, in the words of the page. */
export function userOf(page, server) {
  async function enter() {
    await user.press("Sign in");
    await page.getByRole("heading", { level: 1 }).filter({ hasNotText: "Sign in" }).waitFor();
  }

  const user = {
    open: (route = "") => page.goto(`${server.url}/console#/${route}`),
    press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
    field: (label, within = page) => within.getByLabel(label, { exact: true }),
    sees: (text, within = page) => within.getByText(text).first().waitFor(),
    row: (text) => page.getByRole("row").filter({ hasText: text }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    dialog: page.getByRole("dialog"),
    switcher: page.getByRole("navigation").getByRole("combobox", { name: "Workspace" }),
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
      async function shown() {
        const rows = await user.region(title).locator("tbody tr").evaluateAll(textsOf);
        return rows.map((cells) => cells.slice(skip).join("|").replace(/\s+/g, " "));
      }
      await eventuallyEqual(shown, wanted);
    },

    async signIn(route = "", key = server.adminKey) {
      await user.open(route);
      await user.press("Use an API key");
      await user.field("API key").fill(key);
      await enter();
    },

    async signInAs(email, route = "", password = PASSWORD) {
      await user.open(route);
      await user.field("E-mail address").fill(email);
      await user.field("Password").fill(password);
      await enter();
    },

    /** Fills in and sends the form of a one-use link. */
    async choosePassword(password = PASSWORD, label = "Accept the invitation") {
      await user.field("New password").fill(password);
      await user.field("New password again").fill(password);
      await user.press(label);
    },

    seesAccount: (name, access) =>
      page.locator(".account").filter({ hasText: name }).getByText(access, { exact: true }).waitFor(),

    /** The side bar has the name as text, or as the switcher's choice. */
    seesWorkspace: (name) =>
      eventuallyEqual(
        () => page.locator(".switcher :is(strong, option[selected])").allTextContents(),
        [name],
      ),

    async switchTo(name) {
      await user.switcher.selectOption(name);
      await user.seesWorkspace(name);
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
