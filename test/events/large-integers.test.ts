import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveBinary, watchbill } from "../support/binary.ts";
import { createBroker } from "../support/broker.ts";
import { envelope } from "../support/events.ts";
import { startHttp } from "../support/http.ts";
import { callsTool, says } from "../support/model.ts";
import { createProject, simpleRobot, TOKEN, tempFolder } from "../support/project.ts";
import { clientOf } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const ID = "7300000000000000123";
const NEXT_ID = "7300000000000000124";
const order = (id = ID) => `{"order_id":${id}}`;

const textAt = async ({ url }, path) =>
  (await fetch(url + path, { headers: { authorization: `Bearer ${TOKEN}` } })).text();

test("a large integer in a hook keeps its digits for filters, dedupe keys, programs, prompts and the API", async () => {
  const events = [
    {
      type: "webhook",
      source: "shop",
      filter: { order_id: [ID, NEXT_ID] },
      dedupe: { fields: ["order_id"] },
    },
  ];
  const plan = [
    { process: "echo", description: "Echo." },
    { agent: "scout", description: "Look." },
  ];
  const ship = await startWatchbill({
    config: { processes: { echo: { command: "cat" } }, robots: { bot: simpleRobot({ events, plan }) } },
    script: () => says("Seen."),
  });
  const hook = (id) => ship.ok("POST", "/v1/hooks/bot/shop", order(id));
  const { execution_id } = await hook(ID);
  const { results } = await ship.ended(execution_id);

  expect(results[0].output).toContain(order());
  expect(ship.model.calls[0].prompt).toContain(`"data":${order()}`);
  expect(await textAt(ship, `/v1/executions/${execution_id}`)).toContain(`"data":${order()}`);
  expect((await clientOf(ship).getExecution("bot", execution_id)).input.data).toEqual({
    order_id: BigInt(ID),
  });
  expect(await hook(NEXT_ID)).toMatchObject({
    accepted: true,
    execution_id: expect.not.stringContaining(execution_id),
  });
  expect(await hook(ID)).toMatchObject({ duplicate: true });
});

test("events whose numeric ids differ only in their last digit are two events", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot() } },
    script: () => says("Seen."),
  });
  const started = [];
  for (const id of [ID, NEXT_ID, ID])
    started.push(!(await ship.ok("POST", "/v1/hooks/bot/shop", `{"event_id":${id}}`)).duplicate);
  expect(started).toEqual([true, true, false]);
});

test("a large integer keeps its digits in the log, against a schema, and both ways over the bridge", async (context) => {
  const broker = await createBroker(context);
  const schemas = tempFolder();
  writeFileSync(
    join(schemas, "shop.out.json"),
    JSON.stringify({ properties: { order_id: { type: "integer" } } }),
  );
  const ship = await startWatchbill({ env: { AMQP_URL: broker.url, WATCHBILL_EVENT_SCHEMAS: schemas } });
  await until(() => ship.logs.some((line) => line.includes("carries the bridge")));
  const seen = await broker.watch("shop.out");
  const event = (type) => JSON.stringify(envelope(type, "PAYLOAD")).replace('"PAYLOAD"', order());

  await ship.ok("POST", "/v1/events", event("shop.out"));
  await until(() => seen.length);
  expect(String(seen[0].content)).toContain(order());
  await broker.publish("shop.in", event("shop.in"));
  await until(async () => (await ship.get("/v1/events?type=shop.in")).data.length);
  expect(await textAt(ship, "/v1/events?type=shop.in")).toContain(order());
});

/** What a server needs of MCP, in a form that rounds nothing: it answers a call with the order in `structuredContent`. */
function answerMcp(line) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: JSON.stringify({
      ...params,
      capabilities: { tools: {} },
      serverInfo: { name: "shop", version: "1" },
    }),
    "tools/list": '{"tools":[{"name":"refund","inputSchema":{"type":"object"}}]}',
    "tools/call": '{"content":[],"structuredContent":{"order_id":7300000000000000124}}',
  }[method];
  const outcome = result ? `"result":${result}` : '"error":{"code":-32601,"message":"No such method."}';
  return id === undefined ? "" : `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome}}\n`;
}

const refunding = (shop, script) => ({
  config: {
    tools: { mcp: { shop } },
    agents: { scout: { tools: ["shop.*"] } },
    robots: { bot: simpleRobot() },
  },
  script,
});

test("the id that a person approves is the id that the tool gets, and its result keeps its digits too", async () => {
  const log = join(tempFolder(), "log");
  const code = `readline.createInterface(process.stdin).on("line", (line) => {
    fs.appendFileSync(${JSON.stringify(log)}, line); process.stdout.write((${answerMcp})(line)); })`;
  const program = join(tempFolder(), "shop.cjs");
  writeFileSync(program, `const fs = require("fs"), readline = require("readline"); ${code}`);
  const project = await createProject(
    refunding({ command: process.execPath, args: [program], approve: ["refund"] }, [
      callsTool("shop__refund", order()),
      says("Done."),
    ]),
  );
  const server = await serveBinary(project);
  const id = await server.trigger("bot");
  const asked = await until(async () => (await server.get("/v1/approvals?status=pending")).data[0]);

  expect(await textAt(server, "/v1/approvals")).toContain(order());
  expect((await watchbill(project, "approve")).stdout).toContain(order());
  expect((await watchbill(project, "approve", "--json")).stdout).toContain(ID);
  await server.ok("POST", `/v1/approvals/${asked.id}/approve`, {});
  await server.ended(id);
  expect(readFileSync(log, "utf8")).toContain(order());
  expect(project.model.calls[1].results).toEqual([order(NEXT_ID)]);
  expect(project.model.calls[1].request.body).toContain(ID);
});

async function remoteShop() {
  const site = await startHttp(({ method, body }, response) => {
    const answer = method === "POST" ? answerMcp(body) : "";
    response.writeHead(answer ? 200 : method === "POST" ? 202 : 405, { "content-type": "application/json" });
    return answer;
  });
  return { url: site.url, refunds: () => site.requests.filter(({ body }) => body.includes("tools/call")) };
}

test.each(["openai-compatible", "anthropic", "openai", "google"])(
  "with %s, a call whose integer a library would round is refused, and no rounded result is shown",
  async (provider) => {
    const shop = await remoteShop();
    const script = [
      callsTool("shop__refund", order()),
      callsTool("shop__refund", { order_id: ID }),
      says("Done."),
    ];
    const ship = await startWatchbill({
      ...refunding({ url: shop.url }, script),
      modelSettings: { provider, api_key: "a-key" },
    });
    const results = (await ship.transcript((await ship.run("bot")).id)).filter(
      ({ kind }) => kind === "tool_result",
    );

    expect(results.map(({ output }) => output)).toEqual([
      expect.stringContaining("Give it as a string"),
      expect.stringContaining("too large to be read exactly"),
    ]);
    expect(shop.refunds().map(({ body }) => JSON.parse(body).params.arguments)).toEqual([{ order_id: ID }]);
  },
);
