// Every parser and renderer that meets text from outside, with the marks of its language.
import { createHmac } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as lark from "../../src/channels/lark/events.ts";
import * as slack from "../../src/channels/slack/events.ts";
import * as telegram from "../../src/channels/telegram/events.ts";
import { mailBody, plainParts, richParts } from "../../src/channels/text/write.ts";
import { readSource } from "../../src/config/source.ts";
import { decodeEnvelope } from "../../src/events/envelope.ts";
import { typeMatcher } from "../../src/events/pattern.ts";
import { Duration } from "../../src/lib/duration.ts";
import { excerpt } from "../../src/lib/excerpt.ts";
import { parseJson } from "../../src/lib/json.ts";
import { section } from "../../src/lib/prose.ts";
import { redact, rememberSecret, rememberVariable } from "../../src/lib/redaction.ts";
import { leadLine, matchesGlob } from "../../src/lib/text.ts";
import { asLiteral } from "../../src/lib/variables.ts";
import { parseArguments } from "../../src/loop/conversation.ts";
import { cutMaterial } from "../../src/loop/material.ts";
import { createReplyReader } from "../../src/models/chat-reply.ts";
import { createPartCollector } from "../../src/models/reply.ts";
import { isWrittenToolCall, withoutReasoning } from "../../src/models/workings.ts";
import { extractJson } from "../../src/runs/agent/extract-json.ts";
import { readFeed } from "../../src/tools/web/feed.ts";
import { readPage } from "../../src/tools/web/html.ts";
import {
  awkwardShapes,
  ordinaryPage,
  repeated,
  trailingCommas,
  wideTable,
} from "../../test/support/awkward.ts";
import { rss } from "../../test/support/documents.ts";

/** Pairs of marks are written as `open…close`. */
const shapes = (pairs, words, more = {}) => ({
  ...awkwardShapes(
    pairs.map((pair) => pair.split("…")),
    ["a", " ", "\n", ...words],
  ),
  ...more,
});

const HTML = shapes(
  ["<div>…</div>", "<ul><li>…</li></ul>", '<a href="x">…</a>', "<!--…-->"],
  ["&amp;", "<td>", "<br>"],
  { ordinary: ordinaryPage },
);
const FEEDS = shapes(["<item><title>…</title></item>", "<a>…</a>", "<![CDATA[…]]>"], ["&amp;", "<item/>"]);
const MARKDOWN = shapes(
  ["*…*", "[…](x)", "`…`", "> …\n", "- …\n", "<b>…</b>"],
  ["|", "_a ", "\\", "结", "a@"],
  { table: wideTable },
);
const JSON_TEXT = shapes(["[…]", '{"a":…}', '"…"', "```json\n…```"], ["1", ",", '\\"', "'"], {
  commas: trailingCommas,
  ids: (size) => `[${repeated("7300000000000000123,", size)}1]`,
});
const WORKINGS = shapes(
  ["<think>…</think>", "```…```", "`…`", "f(…)", '{"name":"…"}'],
  ["_", "a_", '"args":'],
);
const SECRETS = shapes(
  ["://a:…@", "\u001b[…m", "\u001b]…\u0007"],
  ["token: ", "postgres", "KEY=", ";1", "pass"],
);
const PROMPTS = shapes(["<event>\n…\n</event>\n", "<… /", "\n[cut: 1… characters"], []);
const YAML = shapes(["[…]", "{a: …}", '"…"'], ["-", "\n- a", " #", "\n? "], {
  keys: (size) => Array.from({ length: size / 10 }, (_, at) => `\n  k${at}: 1`).join(""),
});
const CHAT = shapes(["<@U1|…>", "<https://a|…>", "/…@a"], ["@", "@a ", "&amp;", "@_user_1"]);

rememberSecret("postgres");
rememberVariable("KEY", "aaaaaaaa");

const envelope = (fields) =>
  JSON.stringify({ event_type: "a.b", source: { host: "h", type: "manual" }, payload: {}, ...fields });

function readCalls(deltas) {
  const [reader, { add }] = [createReplyReader(), createPartCollector()];
  for (const delta of deltas)
    [...reader.read({ choices: [{ delta: { tool_calls: [delta] } }] })].forEach(add);
  [...reader.end(true)].forEach(add);
}
const deltas = (make) => (size) => Array.from({ length: size / 30 }, (_, at) => make(at));

const CONFIG = join(tmpdir(), `watchbill-bench-${process.pid}.yaml`);
process.on("exit", () => rmSync(CONFIG, { force: true }));

function readYaml(text) {
  writeFileSync(CONFIG, `robots: ${text}`);
  readSource(CONFIG);
}

function mustRead(received) {
  if (!received?.events.length) throw new TypeError("The message was not read.");
}

function fromSlack(text) {
  const event = { type: "message", channel_type: "im", channel: "D1", user: "U1", ts: "1.1", text };
  const body = Buffer.from(JSON.stringify({ type: "event_callback", event_id: "E", team_id: "T", event }));
  const time = Math.floor(Date.now() / 1000);
  const mac = createHmac("sha256", "s").update(`v0:${time}:`).update(body).digest("hex");
  const headers = new Headers({ "x-slack-request-timestamp": time, "x-slack-signature": `v0=${mac}` });
  mustRead(slack.receive({ signing_secret: "s" }, { headers, body }));
}

function fromTelegram(text) {
  const message = { message_id: 1, chat: { id: 1 }, from: { id: 1 }, text };
  const body = Buffer.from(JSON.stringify({ update_id: 1, message }));
  const headers = new Headers({ "x-telegram-bot-api-secret-token": "s" });
  mustRead(telegram.receive({ secret_token: "s", bot_token: "2:a" }, { headers, body }));
}

function fromLark(text) {
  const message = { message_id: "m", chat_id: "c", chat_type: "p2p", content: JSON.stringify({ text }) };
  const header = { event_id: "e", event_type: "im.message.receive_v1", token: "s" };
  const event = { sender: { sender_type: "user", sender_id: { open_id: "ou_1" } }, message };
  const body = Buffer.from(JSON.stringify({ schema: "2.0", header, event }));
  mustRead(lark.receive({ verification_token: "s" }, { headers: new Headers(), body }));
}

/** `[name, parse, shapes, size]`. They are run at the size, 100,000 unless given, and at ten times that. */
export const ON_THE_MAIN_THREAD = [
  ["JSON", parseJson, JSON_TEXT],
  ["tool arguments", parseArguments, JSON_TEXT],
  [
    "event envelopes",
    decodeEnvelope,
    {
      causes: (size) => envelope({ correlation_ids: Array(size / 4).fill(1) }),
      references: (size) =>
        envelope({ agent_context: { type: "custom", file_references: Array(size / 2).fill(1) } }),
      escapes: (size) => envelope({ payload: `${repeated("\\", size / 2)}u0000` }),
    },
  ],
  ["event patterns", (type) => typeMatcher(["#.a.#.a.#.b"])(type), { words: (size) => repeated("a.", size) }],
  [
    "streamed tool calls",
    readCalls,
    {
      many: deltas((index) => ({ index, id: "same", function: { name: "f", arguments: "{}" } })),
      backwards: deltas((at) => ({ index: at % 2 ? 0 : at, function: { arguments: "a" } })),
      unclosed: deltas((at) => ({ function: { name: "f", arguments: at ? "a".repeat(30) : '{"a":"' } })),
    },
  ],
  ["reasoning marks", withoutReasoning, WORKINGS],
  ["written tool calls", (text) => isWrittenToolCall(text, async () => ["f"]), WORKINGS],
  ["redaction", (text) => redact(stripVTControlCharacters(text)), SECRETS],
  ["prompts and excerpts", (text) => excerpt(cutMaterial(section("request", text), 2000), 1000), PROMPTS],
  ["summaries", (text) => leadLine(text, 200), MARKDOWN],
  ["globs", (text) => matchesGlob("*a*a*a*b*", text) || matchesGlob(text, "aaaa"), shapes([], ["*", "*a"])],
  ["variables", asLiteral, shapes([["$", "{A:-…}"].join("")], ["$"])],
  ["durations", (text) => Duration.safeParse(text), shapes([], ["1", "1s", "1."])],
  ["YAML", readYaml, YAML, 10_000],
  ["Slack messages", fromSlack, CHAT],
  ["Telegram messages", fromTelegram, CHAT],
  ["Lark messages", fromLark, CHAT],
];

export const IN_A_WORKER = [
  ["HTML", (page) => readPage(Buffer.from(page), "text/html", "http://example.com/"), HTML, 50_000],
  [
    "feeds",
    (items) => readFeed(Buffer.from(rss(items)), "application/xml", "http://example.com/"),
    FEEDS,
    50_000,
  ],
  ["JSON in an answer", extractJson, JSON_TEXT, 20_000],
  ["Markdown for Slack", (text) => richParts("slack", text), MARKDOWN, 15_000],
  ["Markdown for Telegram", (text) => richParts("telegram", text), MARKDOWN, 15_000],
  ["Markdown for Lark", (text) => richParts("lark", text), MARKDOWN, 15_000],
  ["Markdown for e-mail", mailBody, MARKDOWN, 15_000],
  ["splitting plain text", (text) => plainParts("lark", text), shapes([], ["结", "<", "\u200d"])],
];
