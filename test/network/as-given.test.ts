// Addresses, secrets, programs and pages, as people really give them.
import { expect, onTestFinished, test } from "vitest";
import { Channel } from "../../src/channels/index.ts";
import { WebhookTarget } from "../../src/channels/schema.ts";
import { systemClock } from "../../src/lib/clock.ts";
import { decodeFile, decodeText } from "../../src/lib/encoding.ts";
import { runProgram } from "../../src/lib/programs.ts";
import { callModel } from "../../src/models/call.ts";
import { Model } from "../../src/models/schema.ts";
import { says, scriptedModel } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

const { signal } = new AbortController();

test.each([
  ["anthropic", "", "/v1/messages"],
  ["anthropic", "/anthropic", "/anthropic/v1/messages"],
  ["anthropic", "/anthropic/v1/", "/anthropic/v1/messages"],
  ["anthropic", "/v1/account/gateway/anthropic", "/v1/account/gateway/anthropic/v1/messages"],
  ["google", "", "/v1beta/models/x:"],
  ["google", "/gemini/", "/gemini/v1beta/models/x:"],
  ["google", "/v1", "/v1/models/x:"],
  ["google", "/v1beta1/publishers/google", "/v1beta1/publishers/google/models/x:"],
])("%s at HOST%s is asked at %s", async (provider, path, asked) => {
  const server = await scriptedModel([says("Hi")]);
  const base_url = new URL(server.url).origin + path;
  await callModel(
    { clock: systemClock, signal },
    { name: "m", ...Model.parse({ provider, base_url, model: "x", api_key: "k", max_tokens: 9 }) },
    { prompt: [{ role: "user", content: [{ type: "text", text: "Hi" }] }] },
  );
  expect(server.calls[0].request.url.slice(0, asked.length)).toBe(asked);
});

test("a hook whose secret ends in a newline takes the key without it", async () => {
  const events = [{ type: "webhook", source: "ci", secret: "${HOOK_KEY}" }];
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ events }) } },
    env: { HOOK_KEY: "the-right-key\n" },
    script: () => says("Seen."),
  });
  const send = async (key) => {
    const request = { method: "POST", headers: { authorization: `Bearer ${key}` }, body: "{}" };
    return (await fetch(`${ship.server.url}/v1/hooks/bot/ci`, request)).status;
  };
  expect([await send("another-key"), await send("the-right-key")]).toEqual([401, 202]);
});

test.each([
  [Channel, { platform: "lark", app_id: "a" }, ["app_secret", "verification_token", "encrypt_key"]],
  [Channel, { platform: "slack" }, ["bot_token", "signing_secret", "app_token"]],
  [Channel, { platform: "telegram" }, ["bot_token", "secret_token"]],
  [Channel, { platform: "email", base_url: "smtp://h:587", from: "a@b", user: "u" }, ["password"]],
  [Channel, { platform: "webhook", base_url: "http://h" }, ["secret"]],
  [WebhookTarget, { url: "http://h" }, ["secret"]],
  [Model, { provider: "openai", model: "m" }, ["api_key"]],
])("every secret is trimmed before it is checked (%#)", (schema, others, secrets) => {
  const each = (value) => Object.fromEntries(secrets.map((name) => [name, value]));
  expect(schema.parse({ ...others, ...each(" s3cret\r\n") })).toMatchObject(each("s3cret"));
});

test("a header's value is trimmed, and a newline inside it is still refused", () => {
  const headersOf = (value) =>
    Model.safeParse({ provider: "openai", model: "m", headers: { A: value } }).data?.headers;
  expect([headersOf("Bearer k\n"), headersOf("a\nb")]).toEqual([{ A: "Bearer k" }, undefined]);
});

test("a program that leaves a detached child on its output completes, with all its output", async () => {
  const script = `
    const child = require("node:child_process").spawn("sleep", ["300"], { detached: true, stdio: "inherit" });
    child.unref();
    console.log(child.pid, "x".repeat(500_000));`;
  const { text } = await runProgram(
    { command: process.execPath, args: ["-e", script], env: {}, cwd: "." },
    "",
    signal,
  );
  const [pid, rest] = text.split(" ");
  onTestFinished(() => void process.kill(Number(pid)));
  expect(rest).toBe(`${"x".repeat(500_000)}\n`);
});

const latin1 = (text) => Buffer.from(text, "latin1");

test.each([
  ["text/plain; charset=iso-8859-1", latin1("\x80 caf\xe9"), "€ café"],
  ['text/plain; charset="GBK"', latin1("\xd6\xd0"), "中"],
  ["text/plain; charset=nonsense", Buffer.from("é"), "é"],
  ["text/plain; charset=utf-8", Buffer.from("\ufeffé", "utf16le"), "é"],
  ["text/html", latin1("<meta charset=gbk>\xd6\xd0"), "<meta charset=gbk>中"],
  ["text/html", Buffer.from("<meta charset=utf-16>é"), "<meta charset=utf-16>é"],
  [
    "application/rss+xml",
    latin1('<?xml version="1.0" encoding="gbk"?>\xd6\xd0'),
    '<?xml version="1.0" encoding="gbk"?>中',
  ],
  ["text/plain", Buffer.from("<meta charset=gbk>é"), "<meta charset=gbk>é"],
  ["application/json; charset=iso-8859-1", Buffer.from('"<meta charset=gbk>é"'), '"<meta charset=gbk>é"'],
])("%s is decoded as a browser would (%#)", (type, bytes, text) => {
  expect(decodeText(bytes, type)).toBe(text);
});

test("a file may hold the replacement character itself", () => {
  expect(decodeFile(Buffer.from("a\ufffd"))).toBe("a\ufffd");
});
