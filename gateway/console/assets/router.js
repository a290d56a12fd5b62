// Which page an address shows.

import { passwordPage } from "./account/password-page.js";
import { auditPage } from "./audit/audit-page.js";
import { campaignPage } from "./campaigns/campaign-page.js";
import { campaignsPage } from "./campaigns/campaigns-page.js";
import { jobPage } from "./jobs/job-page.js";
import { jobsPage } from "./jobs/jobs-page.js";
import { parseAddress } from "./lib/address.js";
import { fill } from "./lib/dom.js";
import { linkPage } from "./links/link-page.js";
import { linksPage } from "./links/links-page.js";
import { blocklistPage } from "./operator/blocklist-page.js";
import { deadLettersPage } from "./operator/dead-letters-page.js";
import { workspacesPage } from "./operator/workspaces-page.js";
import { overviewPage } from "./overview.js";
import { peoplePage } from "./people/people-page.js";
import { recipientPage } from "./recipients/recipient-page.js";
import { recipientsPage } from "./recipients/recipients-page.js";
import { reportsPage } from "./reports/reports-page.js";
import { domainsPage } from "./settings/domains-page.js";
import { keysPage } from "./settings/keys-page.js";
import { webhooksPage } from "./settings/webhooks-page.js";
import { shell } from "./shell.js";
import { linkButton } from "./ui/buttons.js";
import { card, page } from "./ui/layout.js";
import { showScreen } from "./ui/screen.js";
import { emptyState } from "./ui/states.js";
import { uploadPage } from "./upload/upload-page.js";

/** @type {[section: string, (visit: Visit) => Child][]} A slash stands for the id that follows it. */
const ROUTES = [
  ["", overviewPage],
  ["upload", uploadPage],
  ["links", linksPage],
  ["links/", linkPage],
  ["campaigns", campaignsPage],
  ["campaigns/", campaignPage],
  ["reports", reportsPage],
  ["recipients", recipientsPage],
  ["recipients/", recipientPage],
  ["jobs", jobsPage],
  ["jobs/", jobPage],
  ["keys", keysPage],
  ["domains", domainsPage],
  ["webhooks", webhooksPage],
  ["people", peoplePage],
  ["audit", auditPage],
  ["password", passwordPage],
  ["workspaces", workspacesPage],
  ["blocklist", blocklistPage],
  ["dead-letters", deadLettersPage],
];
const PAGES = new Map(ROUTES);

function missingPage() {
  const home = linkButton("Go to the overview", "#/");
  const text = "The address may be mistyped.";
  return page({ title: "Not found" }, card({}, emptyState("search", "There is no such page", text, home)));
}

/**
 * Shows the console, and follows the address until the signal aborts.
 * @param {AbortSignal} signal
 */
export function showPages(signal) {
  const { element, main, select } = shell(signal);
  let visit = new AbortController();

  function show() {
    visit.abort();
    visit = new AbortController();
    const { section, id, query } = parseAddress(location.hash);
    const render = PAGES.get(id ? `${section}/` : section) ?? missingPage;
    select(section);
    fill(main, render({ id, query, signal: visit.signal }));
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  showScreen(element);
  addEventListener("hashchange", show, { signal });
  signal.addEventListener("abort", () => visit.abort());
  show();
}
