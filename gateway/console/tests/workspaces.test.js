import assert from "node:assert/strict";
import { consoleTest } from "./support/console.js";
import { linesOf } from "./support/files.js";
import { addPerson, addWorkspaces } from "./support/people.js";

const ANN = "ann@example.com";

const namesIn = ({ items }) => items.map(({ name }) => name);

consoleTest("each tab keeps its own workspace, for uploads and downloads too", async (test) => {
  const { page, server, user, newTab } = test;
  await addWorkspaces(server, "sales", "support");
  await addPerson(server, ANN, { role: "read" });
  await user.signInAs(ANN);
  await user.seesWorkspace("default");
  assert.equal(await user.switcher.count(), 0);

  await addPerson(server, ANN, { workspace: "sales" });
  await page.reload();
  await user.switchTo("sales");
  assert.deepEqual(await user.switcher.getByRole("option").allInnerTexts(), ["default", "sales"]);
  await user.open("upload");
  await user.drop("list.csv", "url\nhttps://example.com/of-sales\n");
  await user.press("Start the job");
  await user.sees("Completed");
  assert.match(linesOf(await user.download("CSV"))[1], /of-sales/);

  const other = await newTab();
  await other.user.open("links");
  await other.user.sees("No links yet");
  await other.user.seesAccount(ANN, "read access");
  await page.reload();
  await user.sees("Completed");
  await user.seesAccount(ANN, "write access");

  await user.switchTo("default");
  await user.sees("No jobs yet");
});

consoleTest("an operator makes a workspace, switches to it, and deletes it", async ({ server, user }) => {
  await user.signIn("workspaces");
  for (const name of ["sales", "spare"]) {
    await user.press("New workspace");
    await user.field("Name").fill(name);
    await user.confirm("Create workspace");
    await user.switcher.getByRole("option", { name }).waitFor({ state: "attached" });
  }
  await user.press("Delete", user.row("spare"));
  await user.confirm("Delete workspace");
  await user.switcher.getByRole("option", { name: "spare" }).waitFor({ state: "detached" });

  await user.press("Switch to it", user.row("sales"));
  await user.seesWorkspace("sales");
  await user.press("Delete", user.row("sales"));
  await user.confirm("Delete workspace");
  await user.seesWorkspace("default");
  assert.deepEqual(namesIn(await server.api("GET", "/workspaces")), ["default"]);
});

consoleTest("a tab whose workspace is gone falls back to the usual one", async ({ page, server, user }) => {
  await addWorkspaces(server, "sales", "support");
  await user.signIn("jobs");
  const waysToNotice = { sales: () => user.open("links"), support: () => page.reload() };
  for (const [name, notice] of Object.entries(waysToNotice)) {
    await user.open("jobs");
    await user.switchTo(name);
    await user.sees("No jobs yet");
    await server.api("DELETE", `/workspaces/${name}`);
    await notice();
    await user.sees(`The workspace ${name} is gone`);
    await user.seesWorkspace("default");
  }

  await user.open("links/missing");
  await user.sees("There is no such link");
});

consoleTest("keys and domains are those of the current workspace", async ({ page, server, user }) => {
  await addWorkspaces(server, "sales");
  await server.api("POST", "/keys", { name: "Of default" });
  await user.signIn("keys");
  await user.sees("Of default");
  await user.switchTo("sales");
  await user.sees("No API keys yet");
  await user.press("New key");
  await user.field("Name").fill("Of sales");
  await user.confirm("Create key");
  assert.deepEqual(namesIn(await server.api("GET", "/keys?workspace=sales")), ["Of sales"]);
  await page.keyboard.press("Escape");
  await user.press("Revoke", user.row("Of sales"));
  await user.confirm("Revoke key");
  await user.sees("No API keys yet");

  await user.open("domains");
  await user.press("Add domain");
  await user.field("Domain").fill("other.example.org");
  await user.field("Workspace", user.dialog).selectOption("default");
  await user.confirm("Add domain");
  await user.sees("Added other.example.org to default");
  await user.press("Add domain");
  await user.field("Domain").fill("go.example.org");
  await user.confirm("Add domain");
  await user.sees("sales", user.row("go.example.org"));
  assert.equal(await user.row("other.example.org").count(), 0);
  await page.getByRole("radio", { name: "Whole server" }).click();
  await user.sees("default", user.row("other.example.org"));

  await user.open();
  await user.unfold("Options");
  await user.field("Short domain").selectOption("go.example.org");
  const offered = await user.field("Short domain").getByRole("option").allInnerTexts();
  assert.deepEqual(offered, ["The default domain", "go.example.org"]);
});
