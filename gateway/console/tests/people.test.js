import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { addPerson, addWorkspaces, PASSWORD, rightsOn, tokenOf } from "./support/people.js";

const [ANN, BOB] = ["ann@example.com", "bob+news@example.com"];

/** Makes the link that a dialog asks about, and copies it the one time that it is shown. */
async function makeLink({ page, user }) {
  await user.confirm("Make the link");
  await user.press("Copy", user.dialog);
  await user.sees("Copied");
  const link = await user.clipboard();
  await page.keyboard.press("Escape");
  await page.getByText(link).waitFor({ state: "detached" });
  return link;
}

consoleTest("an admin invites someone, and withdraws an invitation", async (test) => {
  const { page, server, user } = test;
  await addWorkspaces(server, "sales");
  await addPerson(server, ANN, { workspace: "sales", role: "admin" });
  await user.signInAs(ANN, "people");
  await user.sees("You", user.row(ANN));
  assert.equal(await page.getByRole("radio").count(), 0);

  const links = [];
  for (const email of [BOB, "cat@example.com"]) {
    await user.press("Invite");
    await user.field("E-mail address").fill(email);
    await user.field("Role").selectOption("read");
    links.push(await makeLink(test));
    await user.sees("Read in sales", user.row(email));
  }
  await user.press("Withdraw", user.row("cat@example.com"));
  await user.confirm("Withdraw link");
  await user.row("cat@example.com").waitFor({ state: "detached" });

  await page.goto(links[1]);
  await user.sees("This link does not work");
  await page.goto(links[0]);
  await user.choosePassword();
  await user.seesAccount(BOB, "read access");
  await user.open("people");
  await user.sees("needs admin access");
});

consoleTest(
  "an admin changes a role, removes a person, and is signed out by lowering their own",
  async (test) => {
    const { server, user } = test;
    await addPerson(server, ANN, { role: "admin" });
    await addPerson(server, BOB);
    await user.signInAs(ANN, "people");

    async function giveRole(email, role) {
      await user.press("Change role", user.row(email));
      await user.field("Role").selectOption(role);
      await user.confirm("Save");
    }
    await giveRole(BOB, "read");
    await user.sees("Read", user.row(BOB));
    assert.deepEqual((await rightsOn(server))[BOB], ["default:read"]);
    await user.press("Remove", user.row(BOB));
    await user.confirm("Remove person");
    assert.deepEqual(await rightsOn(server), { [ANN]: ["default:admin"] });

    await giveRole(ANN, "write");
    await user.sees("Your session has ended");
  },
);

consoleTest("a link for a forgotten password sets a new one", async (test) => {
  const { page, server, user } = test;
  await addPerson(server, BOB);
  await user.signIn("people");
  await user.press("Link for a forgotten password", user.row(BOB));
  const link = await makeLink(test);
  await user.sees("A new password", user.region("Pending invitations"));

  await page.goto(link);
  await user.choosePassword("staple paper clip", "Set the password");
  await user.seesAccount(BOB, "write access");
  await user.press("Sign out");
  await user.field("Password").waitFor();
  await user.signInAs(BOB, "", "staple paper clip");
});

consoleTest("an operator sees everyone, and invites, makes and unmakes operators", async (test) => {
  const { page, server, user } = test;
  await addWorkspaces(server, "sales");
  await addPerson(server, BOB, { workspace: "sales" });
  await user.signIn("people");
  await user.sees("Nobody here yet");
  await page.getByRole("radio", { name: "Whole server" }).click();
  await user.sees("Write in sales", user.row(BOB));

  await user.press("Make operator", user.row(BOB));
  const token = tokenOf({ url: await makeLink(test) });
  await server.api("POST", "/invitations/accept", { token, password: PASSWORD });
  assert.deepEqual(await rightsOn(server), { [BOB]: ["operator", "sales:write"] });
  await page.reload();
  await user.press("Take away the operator's rights", user.row(BOB));
  await user.confirm("Take away the rights");
  assert.deepEqual(await rightsOn(server), { [BOB]: ["sales:write"] });
  await user.press("Remove", user.row(BOB));
  await user.confirm("Remove person");
  assert.deepEqual(await rightsOn(server), {});

  await user.press("Invite an operator");
  await user.field("E-mail address").fill(ANN);
  const link = await makeLink(test);
  await user.sees("Operator", user.row(ANN));
  await page.goto(link);
  await user.choosePassword();
  await user.seesAccount(ANN, "operator");
});
