import { expect, test } from "vitest";
import { startHttp } from "../support/http.ts";
import { call, callsTool, failsWith, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

async function startReader(script, { page = "ok", modelSettings } = {}) {
  const site = await startHttp(() => page);
  const tools = { http: { site: { base_url: site.url } }, max_result_chars: 40_000 };
  const config = { tools, agents: { scout: { tools: ["site"] } }, robots: { bot: simpleRobot() } };
  return startWatchbill({ config, script, modelSettings });
}

const faultsOf = async (ship, id) => (await ship.transcript(id)).flatMap(({ fault }) => fault ?? []);

test.each([
  [100_000, "completed"],
  [15_000, "completed"],
  [3000, "failed"],
])("with room for %i bytes, each retry is smaller and whole, and the run ends %s", async (room, status) => {
  const reading = { calls: [1, 2, 3, 4, 5, 6].map((n) => call("site", { path: `/${n}` })) };
  const overflow = failsWith(400, "This model's maximum context length is exceeded");
  const ship = await startReader(
    ({ results, request }) =>
      !results.length ? reading : request.body.length > room ? overflow : says("Read."),
    { page: "word ".repeat(6000) },
  );
  const run = await ship.run("bot");
  expect(run.status).toBe(status);
  if (status === "failed") expect(run.error).toContain("context window");
  const tries = ship.model.calls.slice(1);
  expect(tries.length).toBeGreaterThan(1);
  expect(tries.length).toBeLessThan(12);
  for (const [at, { body, prompt, request }] of tries.entries()) {
    expect(request.body.length).toBeLessThan(tries[at - 1]?.request.body.length ?? Infinity);
    expect(prompt).toContain("Look around.");
    const asked = body.messages.flatMap(({ tool_calls = [] }) => tool_calls.map(({ id }) => id));
    expect(body.messages.flatMap(({ tool_call_id }) => tool_call_id ?? [])).toEqual(asked);
  }
});

test("a task that alone is too long fails after one request", async () => {
  const ship = await startReader(() => failsWith(400, "prompt is too long"));
  expect((await ship.run("bot")).error).toContain("context window");
  expect(ship.model.calls).toHaveLength(1);
});

test.each([
  [400, "gemma3 does not support tools"],
  [404, "No endpoints found that support tool use."],
  [500, "tools param requires --jinja flag"],
])("a model that refuses tools with %i is asked without the optional ones", async (status, message) => {
  const script = ({ tools }) => (tools.length ? failsWith(status, message) : says("Done."));
  const ship = await startWatchbill({ config: { robots: { bot: simpleRobot() } }, script });
  expect((await ship.run("bot")).status).toBe("completed");
  expect(ship.model.calls).toHaveLength(2);
});

test("an agent's own tools are never dropped, for it would then make its findings up", async () => {
  const ship = await startReader(({ tools }) =>
    tools.length ? failsWith(400, "x does not support tools") : says("Fine."),
  );
  expect((await ship.run("bot")).error).toContain("does not support tools");
});

const frame = (value, name) => `${name ? `event: ${name}\n` : ""}data: ${JSON.stringify(value)}\n\n`;
const anthropic = (type, message = "No.") => frame({ type: "error", error: { type, message } }, "error");
const google = (code, status, message = "No.") => frame({ error: { code, status, message } });
const responses = (code) =>
  frame(
    { type: "error", sequence_number: 3, error: { type: "error", code, message: "No.", param: null } },
    "error",
  );
const failed = (code) =>
  frame({ type: "response.failed", sequence_number: 3, response: { error: { code, message: "No." } } });

test.each([
  [
    "anthropic",
    [anthropic("overloaded_error"), anthropic("rate_limit_error"), anthropic("authentication_error")],
  ],
  [
    "google",
    [google(503, "UNAVAILABLE"), google(429, "RESOURCE_EXHAUSTED"), google(403, "PERMISSION_DENIED")],
  ],
  ["openai", [responses("server_error"), failed("rate_limit_exceeded"), responses("invalid_api_key")]],
])("%s: an error inside a stream has its kind, and half a reply is no result", async (provider, errors) => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    modelSettings: { provider, api_key: "key" },
    script: errors.map((ending) => ({ text: "Half a thought", cut: true, ending })),
  });
  const run = await ship.endedAfterBackoffs(await ship.trigger("bot"));
  expect(await faultsOf(ship, run.id)).toEqual(["unavailable", "rate_limit", "auth"]);
  expect(run.error).toMatch(/refused the API key: .*No\./);
  expect(ship.receiver.results()).toEqual([]);
});

test("Anthropic is asked to cache the system prompt and a growing conversation, and is paid accordingly", async () => {
  const usage = { input: 100, output: 0, cacheRead: 1000, cacheWrite: 200 };
  const ship = await startReader([callsTool("site", {}, { usage }), says("Done.", { usage })], {
    modelSettings: { provider: "anthropic", api_key: "key", price: { input: 1000, output: 0 } },
  });
  expect((await ship.run("bot")).usage).toMatchObject({ input_tokens: 2600, usd: expect.closeTo(0.9, 6) });
  const marks = ship.model.calls.map(({ body }) =>
    [body.system.at(-1), body.messages.at(-1).content.at(-1)].map((block) => block.cache_control?.type),
  );
  expect(marks).toEqual([
    ["ephemeral", undefined],
    ["ephemeral", "ephemeral"],
  ]);
});

test.each([
  ["two failing calls in turn", ({ number }) => callsTool(number % 2 ? "this" : "that"), "failed", 4],
  ["one successful call for ever", () => callsTool("site"), "failed", 21],
  [
    "one successful call nine times",
    ({ number }) => (number > 9 ? says("Done.") : callsTool("site")),
    "completed",
    10,
  ],
])("the loop guard judges %s", async (_, script, status, calls) => {
  const ship = await startReader(script);
  expect((await ship.run("bot")).status).toBe(status);
  expect(ship.model.calls).toHaveLength(calls);
});
