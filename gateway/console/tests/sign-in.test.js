import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { addPerson, addWorkspaces, PASSWORD } from "./support/people.js";

const ANN = "ann@example.com";

const stored = (page) => page.evaluate(() => ({ ...sessionStorage, ...localStorage }));

consoleTest("a wrong key is refused, and the right one gives a session", async ({ page, server, user }) => {
  await user.open("jobs");
  await user.press("Use an API key");
  for (const wrong of ["lm_default_nothing", "schlüssel…"]) {
    await user.field("API key").fill(wrong);
    await user.press("Sign in");
    await user.sees("This key is wrong");
  }
  await user.field("API key").fill(` ${server.adminKey} `);
  await page.keyboard.press("Enter");
  await user.sees("No jobs yet");
  await page.reload();
  await user.sees("No jobs yet");
  assert.deepEqual(await stored(page), { "linkmill.workspace": "default" });
  assert.equal(await page.evaluate(() => document.cookie), "");

  await user.press("Sign out");
  await user.field("Password").waitFor();
  assert.deepEqual(await stored(page), {});
  await page.reload();
  await user.field("Password").waitFor();
});

consoleTest("a key that an earlier console stored is cleared", async ({ page, server, user }) => {
  await user.open();
  await page.evaluate((key) => {
    for (const storage of [sessionStorage, localStorage]) storage.setItem("linkmill.key", key);
  }, server.adminKey);
  await page.reload();
  await user.field("Password").waitFor();
  assert.deepEqual(await stored(page), {});
});

consoleTest("a wrong password is an error on the form, and the right one can be remembered", async (test) => {
  const { page, server, user } = test;
  await addPerson(server, ANN);
  await user.open();
  await user.field("E-mail address").fill(ANN);
  await user.field("Password").fill("not the password");
  await user.press("Sign in");
  await user.sees("The address or the password is wrong");
  assert.equal(await page.getByText("Your session has ended").count(), 0);

  await user.field("Password").fill(PASSWORD);
  await user.field("Stay signed in on this device").check();
  await user.press("Sign in");
  await user.seesAccount(ANN, "write access");
  assert.deepEqual(await stored(page), { "linkmill.workspace": "default" });
  const [cookie] = await page.context().cookies();
  assert.ok(cookie.expires > Date.now() / 1000 + 29 * 24 * 3600);
});

consoleTest("a browser that drops the cookie is told so", async ({ page, server, user }) => {
  await page.route("**/api/v1/session", (route) =>
    route.request().method() === "POST" ? route.fulfill({ json: { email: null } }) : route.continue(),
  );
  await user.open();
  await user.press("Use an API key");
  await user.field("API key").fill(server.adminKey);
  await user.press("Sign in");
  await user.sees("has not kept the session's cookie");
});

consoleTest("a password is changed, and the other tabs stay signed in", async ({ server, user, newTab }) => {
  await addPerson(server, ANN);
  await user.signInAs(ANN, "password");
  const other = await newTab();
  await other.user.open("links");
  await other.user.sees("No links yet");

  async function change(current, repeated) {
    await user.field("Current password").fill(current);
    await user.field("New password").fill("staple paper clip");
    await user.field("New password again").fill(repeated);
    await user.press("Change password");
  }
  await change("not the password", "staple paper clip");
  await user.sees("The current password is wrong");
  await change(PASSWORD, "staple paper clap");
  await user.sees("The two new passwords differ");
  await change(PASSWORD, "staple paper clip");
  await user.sees("Your password is changed");

  await other.user.open("jobs");
  await other.user.sees("No jobs yet");
  await user.press("Sign out");
  await user.field("Password").waitFor();
  await user.signInAs(ANN, "", "staple paper clip");
});

consoleTest("signing out ends every tab at once, and signing in brings them back", async (test) => {
  const { server, user, newTab } = test;
  await addPerson(server, ANN, { role: "admin" });
  await user.signInAs(ANN);
  const other = await newTab();
  await other.user.open("keys");
  await other.user.press("New key");

  await user.press("Sign out");
  await other.user.field("Password").waitFor();
  assert.equal(await other.user.dialog.count(), 0);
  await user.signInAs(ANN);
  await other.user.seesAccount(ANN, "admin access");
});

consoleTest("when one tab signs in as someone else, the others start afresh", async (test) => {
  const { page, server, user, newTab } = test;
  await addWorkspaces(server, "sales");
  await user.signIn("keys");
  await user.switchTo("sales");

  const other = await newTab();
  await other.page.goto((await server.api("POST", "/invitations", { email: ANN, role: "read" })).url);
  await other.user.sees("You are signed in with an API key");
  await other.user.choosePassword();
  await user.seesAccount(ANN, "read access");
  await user.seesWorkspace("default");
  assert.equal(new URL(page.url()).hash, "#/");
});

consoleTest("a key that is revoked leads back to signing in", async ({ page, server, user }) => {
  const { id, key } = await server.api("POST", "/keys", { name: "Short-lived" });
  await user.signIn("jobs", key);
  await user.sees("No jobs yet");
  await server.api("DELETE", `/keys/${id}`);
  await server.refuses(key);
  await page.getByRole("link", { name: "Campaigns" }).click();
  await user.sees("Your session has ended");
});

consoleTest(
  "a tab whose session has ended notices when it regains the focus",
  async ({ page, server, user }) => {
    await addPerson(server, ANN);
    await user.signInAs(ANN, "jobs");
    await user.sees("No jobs yet");
    await server.api("PATCH", `/users/${ANN}`, { role: "read" });
    // Playwright keeps every tab focused.
    await page.evaluate(() => dispatchEvent(new Event("focus")));
    await user.sees("Your session has ended");

    await user.signInAs(ANN, "jobs");
    await user.seesAccount(ANN, "read access");
  },
);

consoleTest("an upload after the session has ended leads back to signing in", async ({ page, user }) => {
  await user.signIn("upload");
  await user.drop("list.csv", "url\nhttps://example.com/\n");
  await user.sees("xxxxxxx", user.region("Preview"));
  await page.context().clearCookies();
  await user.press("Start the job");
  await user.sees("Your session has ended");
});
