import { session } from "./api/session.js";
import { observable } from "./lib/observable.js";
import { shortenCard } from "./links/shorten.js";
import { statsPanel } from "./stats/panel.js";
import { page } from "./ui/layout.js";
import { uploadButton } from "./upload/upload-button.js";

/** @param {Visit} visit */
export function overviewPage({ signal }) {
  return page(
    {
      title: "Overview",
      lead: "Shorten a link, and see how all of them are doing.",
      actions: uploadButton(),
    },
    session.may("write") && shortenCard(signal),
    statsPanel({ path: "/stats", period: observable("30"), signal }),
  );
}
