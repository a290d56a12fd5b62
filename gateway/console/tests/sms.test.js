// Checks the server's SMS encodings and segments against an independent calculator.

import assert from "node:assert/strict";
import { test } from "node:test";
import { SegmentedMessage } from "sms-segments-calculator";
import { Server } from "./support/server.js";

const MESSAGES = 6000;
const ENCODINGS = { "GSM-7": "gsm7", "UCS-2": "ucs2" };

const BASIC = [..."abcXYZ019 @$_!\"#%&'()*+,-./:;<=>?£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà"];
const EXTENSION = [..."[\\]^{|}~€\f"];
const LINE_ENDS = ["\n", "\r", "\r\n"];
const OUTSIDE_GSM = [..."ëçáíóúâêłčş`’“–…\u00a0\tяж中文"];
// The calculator's Unicode tables are old. It splits newer emoji, such as ❤️‍🔥, which the server keeps whole.
const EMOJI = ["😀", "🎉", "❤️", "👍🏽", "1️⃣"];
const FLAGS = ["🇩🇪", "🇮🇳", "🇧🇷"];
const JOINED = ["👩‍💻", "👨‍👩‍👧‍👦", "🏳️‍🌈"];
const COMBINING = ["e\u0301", "n\u0303", "a\u0323\u0302"];

const GSM_KINDS = [BASIC, EXTENSION, LINE_ENDS];
const UNICODE_KINDS = [OUTSIDE_GSM, EMOJI, FLAGS, JOINED, COMBINING];

/** The same numbers in every run. Each is below the bound that it is asked with. */
function seeded(state) {
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** A text whose length is within a few units of where a segment ends. */
function randomMessage(random) {
  const pick = (list) => list[random(list.length)];
  const isGsm = random(2) === 0;
  const special = pick(isGsm ? GSM_KINDS : UNICODE_KINDS);
  const kinds = [BASIC, BASIC, special, pick(isGsm ? GSM_KINDS : [...GSM_KINDS, ...UNICODE_KINDS])];
  const wanted = pick(isGsm ? [160, 306, 459, 612] : [70, 134, 201, 268]) - 6 + random(9);
  // A cell is trimmed, so it begins and ends with a letter.
  let [text, units] = ["a", 2];
  while (units < wanted) {
    const piece = pick(pick(kinds));
    text += piece;
    units += isGsm && EXTENSION.includes(piece) ? 2 : piece.length;
  }
  return `${text}z`;
}

test("encodings and segments are those of sms-segments-calculator", async (t) => {
  const server = new Server();
  t.after(() => server.discard());
  await server.start();
  const random = seeded(1);
  const texts = Array.from({ length: MESSAGES }, () => randomMessage(random));
  const rows = texts.map((text, ref) => `${ref},"${text.replaceAll('"', '""')}"\n`);
  const job = await server.runJob(`ref,text\n${rows.join("")}`, {
    to: "https://example.com/",
    message: "{text}",
  });
  const results = (await server.results(job))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.equal(results.length, MESSAGES);
  assert.deepEqual(results.filter((result, row) => result.message !== texts[row]).slice(0, 3), []);

  const disagreements = results.flatMap(({ message, smsEncoding, smsSegments }) => {
    const { encodingName, segmentsCount } = new SegmentedMessage(message);
    const [ours, theirs] = [`${smsEncoding} ${smsSegments}`, `${ENCODINGS[encodingName]} ${segmentsCount}`];
    return ours === theirs ? [] : [{ message, ours, theirs }];
  });
  assert.deepEqual(disagreements.slice(0, 5), [], `${disagreements.length} of ${MESSAGES} differ`);

  const sizes = new Set(results.map((result) => `${result.smsEncoding} ${result.smsSegments}`));
  for (const encoding of Object.values(ENCODINGS)) {
    for (const segments of [1, 2, 3, 4, 5])
      assert.ok(sizes.has(`${encoding} ${segments}`), `no ${encoding} of ${segments}`);
  }
});
