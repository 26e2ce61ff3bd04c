// The ways in which OpenAI-compatible servers are known to differ from OpenAI and from each other.
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { systemClock } from "../../src/lib/clock.ts";
import { toMessages } from "../../src/loop/conversation.ts";
import { callModel } from "../../src/models/call.ts";
import { textOf, toolCallsOf } from "../../src/models/reply.ts";
import { Model } from "../../src/models/schema.ts";
import { startHttp } from "../support/http.ts";

const frame = (value) => `data: ${JSON.stringify(value)}\n\n`;
const delta = (change, finish_reason = null) => frame({ choices: [{ delta: change, finish_reason }] });
const calls = (...tool_calls) => delta({ tool_calls });
const fn = (name, args) => ({ function: { name, arguments: args } });
const DONE = "data: [DONE]\n\n";
const STOP = delta({}, "stop") + DONE;
const OPENING = [{ kind: "prompt", system: "", user: "Hi" }];

async function serve(answer, price) {
  const http = await startHttp(typeof answer === "string" ? () => answer : answer);
  const model = {
    name: "m",
    ...Model.parse({
      provider: "openai-compatible",
      base_url: `${http.url}/v1/`,
      model: "x",
      max_tokens: 9,
      price,
    }),
  };
  const ask = (entries = OPENING) =>
    callModel({ clock: systemClock, signal: new AbortController().signal }, model, {
      prompt: toMessages(entries, Infinity),
    });
  return { ask, sent: () => http.requests.map(({ body }) => JSON.parse(body)) };
}

test.each([
  ["no finish reason before [DONE]", delta({ content: "Hi" }) + DONE],
  ["no [DONE], and no blank line after the last frame", delta({ content: "Hi" }, "stop").trim()],
  [
    "comments, CRLF, no space after the colon, and empty choices",
    `: wait\n\n${frame({ choices: [] })}${delta({ content: "Hi" })}${STOP}`
      .replaceAll("\n", "\r\n")
      .replaceAll("data: ", "data:"),
  ],
  [
    "nulls everywhere",
    frame({
      usage: null,
      error: null,
      choices: [{ delta: { role: null, content: "Hi", tool_calls: null, refusal: null } }],
    }) +
      frame({ choices: [{ delta: null }] }) +
      STOP,
  ],
  [
    "content as parts",
    delta({
      content: [
        { type: "thinking", thinking: [{ type: "text", text: "hm" }] },
        { type: "text", text: "Hi" },
      ],
    }) + STOP,
  ],
  ["reasoning left in the text", delta({ content: "<think>hm</think>Hi" }) + STOP],
  ["a finish reason of its own", delta({ content: "Hi" }, "eos_token") + DONE],
  [
    "one whole completion, though a stream was asked for",
    JSON.stringify({ choices: [{ message: { content: "Hi" }, finish_reason: "stop" }] }, null, 1),
  ],
  [
    "a connection left open after [DONE]",
    (_, response) => void response.write(delta({ content: "Hi" }) + STOP),
  ],
  [
    "compression that was not asked for",
    (_, response) =>
      void response
        .writeHead(200, { "content-encoding": "gzip" })
        .end(gzipSync(delta({ content: "Hi" }) + STOP)),
  ],
])("text is read from a reply with %s", async (_, answer) => {
  expect(textOf((await (await serve(answer)).ask()).parts)).toBe("Hi");
});

test.each([
  [
    "no index",
    calls({ id: "a", ...fn("one", '{"n"') }) +
      calls(fn(undefined, ":1}")) +
      calls({ id: "b", ...fn("two", '{"n":2}') }),
  ],
  [
    "index 0 for every call",
    calls({ index: 0, id: "a", ...fn("one", '{"n":1}') }) +
      calls({ index: 0, id: "b", ...fn("two", '{"n":2}') }),
  ],
  ["no ids, and objects for arguments", calls(fn("one", { n: 1 }), fn("two", { n: 2 }))],
  [
    "one id for all",
    calls({ index: 0, id: "a", ...fn("one", '{"n":1}') }, { index: 1, id: "a", ...fn("two", '{"n":2}') }),
  ],
  [
    "interleaved pieces, each with a new id",
    calls({ index: 1, id: "a", ...fn("one", '{"n"') }, { index: 2, id: "b", ...fn("two", '{"n"') }) +
      calls({ index: 1, id: "c", ...fn("", ":1}") }, { index: 2, id: "d", ...fn(null, ":2}") }),
  ],
  [
    "the name repeated, and the whole again at the end",
    calls({ index: 0, id: "a", ...fn("one", '{"n"') }) +
      calls({ index: 0, ...fn("one", ":1}") }) +
      calls({ index: 0, id: "a", ...fn("one", '{"n":1}') }) +
      calls({ index: 1, id: "b", ...fn("two", "{}") }) +
      calls({ index: 1, ...fn(null, '{"n":2}') }),
  ],
])("two tool calls are read from a reply with %s", async (_, frames) => {
  const read = toolCallsOf((await (await serve(frames + STOP)).ask()).parts);
  expect(read).toMatchObject([
    { name: "one", arguments: '{"n":1}' },
    { name: "two", arguments: '{"n":2}' },
  ]);
  expect(new Set(read.map(({ id }) => id).filter(Boolean)).size).toBe(2);
});

const status = (code, body) => (_, response) =>
  void response
    .writeHead(code, { location: "/elsewhere" })
    .end(typeof body === "string" ? body : JSON.stringify(body));

test.each([
  ["a stream that just stops", delta({ content: "Half" }), "unavailable", "broke off"],
  ["an aborted generation", delta({ content: "Half" }, "abort") + DONE, "unavailable", "broke off"],
  [
    "an error frame after text",
    delta({ content: "Half" }) + frame({ error: { message: "Provider disconnected" } }) + DONE,
    "unavailable",
    "disconnected",
  ],
  [
    "an error under its own field",
    `error: {"message":"the request exceeds the available context size"}\n\n${DONE}`,
    "context",
    "context size",
  ],
  [
    "an error with status 200",
    JSON.stringify({ object: "error", message: "insufficient balance" }),
    "quota",
    "balance",
  ],
  ["a proxy's page", "<html>Sign in</html>", "unavailable", "not JSON"],
  [
    "an error as plain text",
    status(400, { error: "model does not support tools" }),
    "rejected",
    "does not support tools",
  ],
  ["an error in a list", status(429, [{ error: { message: "Slow down" } }]), "rate_limit", "Slow down"],
  ["a redirect", status(308, ""), "not_found", "/elsewhere"],
])("%s is a fault of its kind, never a result", async (_, answer, kind, text) => {
  await expect((await serve(answer)).ask()).rejects.toMatchObject({
    kind,
    message: expect.stringContaining(text),
  });
});

test("reasoning and signatures go back as they came, and mail does not make two user turns", async () => {
  const detail = (text, signature) => ({
    reasoning: text,
    reasoning_details: [{ type: "reasoning.text", index: 0, text, signature }],
  });
  const extra_content = { google: { thought_signature: "G" } };
  const { ask, sent } = await serve(
    delta(detail("a", null)) +
      delta(detail("b", "S")) +
      calls({ index: 0, id: "a", ...fn("one", "{}"), extra_content }) +
      STOP,
  );
  await ask([...OPENING, { kind: "message", text: "Mail" }, { kind: "reply", ...(await ask()) }]);
  const [user, assistant] = sent()[1].messages;
  expect(user).toEqual({ role: "user", content: "Hi\n\nMail" });
  expect(assistant).toMatchObject({
    reasoning: "ab",
    reasoning_details: [{ text: "ab", signature: "S" }],
    tool_calls: [{ extra_content }],
  });
  expect(assistant).not.toHaveProperty("reasoning_content");
});

test("parameters that a server refuses are dropped or renamed, and stay so", async () => {
  const { ask, sent } = await serve(({ body }, response) => {
    if (body.includes("stream_options"))
      return status(422, { detail: [{ loc: ["body", "stream_options"] }] })(body, response);
    if (body.includes('"max_tokens"'))
      return status(400, { error: { message: "Unsupported parameter: 'max_tokens'" } })(body, response);
    return (
      delta({ content: "Hi" }) +
      frame({
        choices: [],
        x_groq: { usage: { prompt_tokens: 7, completion_tokens: 2, total_tokens: 30 } },
      }) +
      STOP
    );
  });
  await ask();
  expect((await ask()).usage).toMatchObject({ input_tokens: 7, output_tokens: 23 });
  expect(sent().map(({ max_completion_tokens }) => max_completion_tokens)).toEqual([
    undefined,
    undefined,
    9,
    9,
  ]);
});

test("a server that wants reasoning_content on every tool call gets it, even empty", async () => {
  const { ask, sent } = await serve(({ body }, response) =>
    body.includes("tool_calls") && !body.includes("reasoning_content")
      ? status(400, { error: { message: "thinking is enabled but reasoning_content is missing" } })(
          body,
          response,
        )
      : calls({ index: 0, id: "a", ...fn("one", "{}") }) + STOP,
  );
  await ask([...OPENING, { kind: "reply", ...(await ask()) }]);
  expect(sent().at(-1).messages[1]).toMatchObject({ content: null, reasoning_content: "" });
});

test.each([{ prompt_tokens_details: { cached_tokens: 800 } }, { prompt_cache_hit_tokens: 800 }])(
  "cached input is charged at its own price: %o",
  async (cached) => {
    const usage = { prompt_tokens: 1000, completion_tokens: 10, ...cached };
    const answer = delta({ content: "Hi" }) + frame({ choices: [], usage }) + STOP;
    const { ask } = await serve(answer, { input: 1000, cache_read: 100, output: 2000 });
    expect((await ask()).usage.usd).toBeCloseTo(0.2 + 0.08 + 0.02);
  },
);

test("a reply may make 1,000 tool calls, and one of 30,000 is refused", async () => {
  const many = (length) =>
    calls(...Array.from({ length }, (_, index) => ({ index, id: "same", ...fn("f", "{}") }))) + STOP;
  const { parts } = await (await serve(many(1000))).ask();
  expect(new Set(toolCallsOf(parts).map(({ id }) => id)).size).toBe(1000);
  await expect((await serve(many(30_000))).ask()).rejects.toThrow("more than 1,000 tool calls");
});
