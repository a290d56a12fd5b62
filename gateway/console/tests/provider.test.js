import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { addWorkspaces, rightsOn } from "./support/people.js";
import { startProvider } from "./support/provider.js";

async function goToProvider(page) {
  // The provider would otherwise remember who came last.
  await page.context().clearCookies({ domain: "127.0.0.2" });
  await page.getByRole("link", { name: "Sign in through your company" }).click();
  await page.getByRole("heading", { name: "The provider" }).waitFor();
}

async function signInThroughProvider({ page, user }, email) {
  await goToProvider(page);
  await user.field("Account").fill(email);
  await user.press("Continue");
}

consoleTest("the provider lets in only an address that is invited and verified", async (test) => {
  const { page, server, user, origins, t } = test;
  origins.add(await startProvider(t, server, { unverified: ["eve@example.com"] }));
  for (const email of ["ann@example.com", "eve@example.com"]) {
    await server.api("POST", "/invitations", { email, role: "read" });
  }

  await user.open();
  await signInThroughProvider(test, "stranger@example.com");
  await user.sees("Your address has not been invited");
  await signInThroughProvider(test, "eve@example.com");
  await user.sees("has not verified your e-mail address");
  await goToProvider(page);
  await user.press("Cancel");
  await user.sees("The sign-in was canceled");
  assert.deepEqual(await rightsOn(server), {});

  const other = await test.newTab();
  await other.user.open();
  await other.user.field("Password").waitFor();
  await signInThroughProvider(test, "ann@example.com");
  for (const tab of [user, other.user]) await tab.seesAccount("ann@example.com", "read access");
  assert.deepEqual(await rightsOn(server), { "ann@example.com": ["default:read"] });
});

consoleTest("an invitation is accepted through the provider, and leads to its workspace", async (test) => {
  const { page, server, user, origins, t } = test;
  origins.add(await startProvider(t, server));
  await addWorkspaces(server, "sales");
  const email = "ann@example.com";

  await page.goto((await server.api("POST", "/invitations", { email })).url);
  await user.field("New password").waitFor();
  await signInThroughProvider(test, email);
  await user.seesAccount(email, "write access");

  await page.goto(
    (await server.api("POST", "/invitations", { email, workspace: "sales", role: "admin" })).url,
  );
  await user.sees(`To accept, sign in as ${email}`);
  assert.equal(await user.field("New password").count(), 0);
  await signInThroughProvider(test, email);
  await user.seesAccount(email, "admin access");
  await user.seesWorkspace("sales");
});

consoleTest(
  "a failure at the provider is said once, and only in the console's words",
  async ({ page, user }) => {
    const messages = { expired: "took too long", failed: "has failed", "Call-this-number": "has failed" };
    for (const [reason, message] of Object.entries(messages)) {
      await page.goto("about:blank");
      await user.open(`sign-in/${reason}`);
      await user.sees(message);
      assert.equal(await page.getByText("Call-this-number").count(), 0);
      await page.reload();
      await user.field("Password").waitFor();
      assert.equal(await page.getByRole("alert").count(), 0);
    }
    assert.equal(await page.getByRole("link", { name: "Sign in through your company" }).count(), 0);
  },
);
