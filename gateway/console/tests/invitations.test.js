import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { addPerson, addWorkspaces, PASSWORD, rightsOn, tokenOf } from "./support/people.js";

const ANN = "ann@example.com";

consoleTest("a newcomer chooses a password, and the link works once", async ({ page, server, user }) => {
  await addWorkspaces(server, "sales");
  const invitation = await server.api("POST", "/invitations", { email: ANN, workspace: "sales" });
  await page.goto(invitation.url);
  await user.sees("Join sales");
  assert.equal(new URL(page.url()).hash, "#/invitation");
  await page.reload();
  await user.choosePassword();
  await user.seesAccount(ANN, "write access");
  await user.seesWorkspace("sales");
  const traces = await page.evaluate(() => [
    location.href,
    history.state,
    { ...sessionStorage, ...localStorage },
  ]);
  assert.ok(!JSON.stringify(traces).includes(tokenOf(invitation)));

  for (const url of [invitation.url, `${server.url}/console#/invitation`]) {
    await page.goto(url);
    await user.sees("This link does not work");
    await page.getByRole("link", { name: "Go to the console" }).click();
    await user.seesAccount(ANN, "write access");
  }
});

consoleTest("someone who is signed in gives their password, and lands in the new workspace", async (test) => {
  const { page, server, user } = test;
  await addWorkspaces(server, "sales");
  await addPerson(server, ANN);
  await user.signInAs(ANN);
  await page.goto(
    (await server.api("POST", "/invitations", { email: ANN, workspace: "sales", role: "read" })).url,
  );
  await user.field("Password").fill("not the password");
  assert.equal(await page.getByRole("alert").count(), 0);
  await user.press("Accept the invitation");
  await user.sees("that is not it");
  await user.field("Password").fill(PASSWORD);
  await user.press("Accept the invitation");
  await user.seesAccount(ANN, "read access");
  await user.seesWorkspace("sales");
});

consoleTest("someone else's link says whose session it ends, and can be left unused", async (test) => {
  const { page, server, user } = test;
  await addPerson(server, ANN);
  await user.signInAs(ANN);
  await page.goto((await server.api("POST", "/invitations", { email: "bob@example.com" })).url);
  await user.sees(`You are signed in as ${ANN}`);
  await page.getByRole("link", { name: "Back to the console" }).click();
  await user.seesAccount(ANN, "write access");
  assert.equal((await server.api("GET", "/invitations")).items.length, 1);
});

consoleTest("the link of the first start makes an operator, who chooses the address", async (test) => {
  const { page, server, user } = test;
  await page.goto(await server.firstLink());
  await user.sees("Become an operator");
  await user.field("E-mail address").fill("ann");
  await user.choosePassword();
  await user.sees("is not an e-mail address");
  await user.field("E-mail address").fill(ANN);
  await user.press("Accept the invitation");
  await user.seesAccount(ANN, "operator");
  assert.deepEqual(await rightsOn(server), { [ANN]: ["operator"] });
});
