// A campaign with clicks and conversions, for the tests of what is made from them.

import { AGENTS, eventually } from "./server.js";

export const CAMPAIGN = "Week 2 / sale";

/** The rules name the variant by country, so that a test knows which one each click gets. */
const RULES = [
  { name: "german", country: "DE", longUrl: "https://example.com/de" },
  { name: "french", country: "FR", longUrl: "https://example.com/fr" },
];

/** Four recipients with five links. Ann clicks twice and buys, Bob clicks and buys, and a bot visits Ann's. */
export async function sendCampaign(server) {
  const links = [
    ["ann-hero", "ann", "hero", "store:Leeds"],
    ["ann-foot", "ann", "footer", "store:Leeds"],
    ["bob-hero", "bob", "hero", "store:York"],
    ["cat-hero", "cat", "hero", "store:York"],
    ["dan-hero", "dan", "hero", "vip"],
  ];
  const rows = links.map((cells) => `https://example.com/${cells[2]},${cells.join(",")}\n`);
  const options = { campaign: CAMPAIGN, rules: JSON.stringify(RULES) };
  const job = await server.runJob(`url,custom_key,ref,link_label,tags\n${rows.join("")}`, options);
  await server.api("POST", "/links", {
    longUrl: "https://example.com/",
    key: "last-week",
    campaign: "Week 1",
  });

  await server.visit("ann-hero", { "user-agent": AGENTS.bot });
  await server.visit("ann-hero", { "x-country": "DE" });
  await server.visit("ann-hero", {
    "x-country": "DE",
    "user-agent": AGENTS.desktop,
    referer: "https://news.example/a",
  });
  await server.visit("bob-hero", { "x-country": "FR" });
  await server.visit("last-week");
  await server.clicksCounted(4);
  await visitsStored(server, 5);
  const items = [
    { id: "order-1", ref: "ann", amount: 4990, currency: "EUR" },
    { id: "order-2", ref: "bob", amount: 1200, currency: "JPY" },
  ];
  await server.api("POST", "/conversions", { items });
  return job;
}

export const visitsStored = (server, visits) =>
  eventually(`${visits} visits`, async () => (await server.api("GET", "/clicks")).items.length === visits);
