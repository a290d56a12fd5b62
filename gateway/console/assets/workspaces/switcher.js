// The tab's workspace in the side bar, and the choice of another.

import { allItems } from "../api/client.js";
import { session } from "../api/session.js";
import { fill, h } from "../lib/dom.js";
import { latestOnly } from "../lib/tasks.js";
import { field, options } from "../ui/forms.js";
import { clipped } from "../ui/layout.js";

const changes = new EventTarget();

/** For when a workspace has been made or deleted. */
export const refreshSwitcher = () => changes.dispatchEvent(new Event("change"));

/**
 * The caller's own; for an operator, all.
 * @param {AbortSignal} signal
 * @returns {Promise<import("../ui/forms.js").Choices>}
 */
export async function workspaceChoices(signal) {
  /** @type {Api.Workspace[]} */
  const workspaces = await allItems("/workspaces", signal);
  return workspaces.map(({ name }) => [name, name]);
}

/** @param {AbortSignal} signal */
export function workspaceSwitcher(signal) {
  const { workspace, operator } = session.me();
  const element = h("div", "switcher", h("small", {}, "Workspace"), h("strong", {}, clipped(workspace)));
  const nextSignal = latestOnly(signal);
  let shown = "";

  async function load() {
    // A failure leaves what is shown, until the next try.
    const choices = await workspaceChoices(nextSignal()).catch(() => null);
    if (!choices || (choices.length < 2 && !operator)) return;
    // Drawing it again would close a list that the user has just opened.
    if (JSON.stringify(choices) === shown) return;
    shown = JSON.stringify(choices);
    const control = h("select", {}, options(choices, workspace));
    control.onchange = () => session.switchTo(control.value);
    fill(element, field("Workspace", control));
  }

  changes.addEventListener("change", load, { signal });
  // The person may have joined one in another tab.
  addEventListener("focus", load, { signal });
  load();
  return element;
}
