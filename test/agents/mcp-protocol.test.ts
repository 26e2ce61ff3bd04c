import { createRequire } from "node:module";
import { createMcpHandler, McpServer as Server } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { withDefaults } from "../../src/models/tool-schema.ts";
import { connectMcp } from "../../src/tools/mcp/connection.ts";
import { resultOf } from "../../src/tools/mcp/result.ts";
import { McpServer } from "../../src/tools/schema.ts";
import { callAlone, resultText } from "../../src/tools/tool.ts";
import { startHttp } from "../support/http.ts";

const { resolve } = createRequire(import.meta.url);
const said = (text) => ({ type: "text", text });

function connect(settings) {
  const connection = connectMcp("ops", McpServer.parse(settings), ".");
  onTestFinished(connection.close);
  const names = async () => (await connection.listTools()).map(({ name }) => name);
  async function call(name) {
    const tool = (await connection.listTools()).find((each) => each.name === name);
    return resultText(await callAlone(tool, {}, "key", new AbortController().signal));
  }
  return { names, call };
}

/** The MCP project's own server library, with whatever tools are in `names` at each request. */
async function serveOverHttp(names, options) {
  const handler = createMcpHandler(() => {
    const server = new Server({ name: "ops", version: "1" });
    for (const name of names) server.registerTool(name, {}, () => ({ content: [said(`${name} done`)] }));
    return server;
  }, options);
  const { url } = await startHttp(async ({ method, headers, body }, response) => {
    const answer = await handler.fetch(new Request(url, { method, headers, body: body || undefined }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    return answer.text();
  });
  return url;
}

test.each([
  ["any protocol", undefined],
  ["only protocol 2026-07-28", { legacy: "reject" }],
])("a server that speaks %s is used, and a tool that a redeploy adds is seen", async (_, options) => {
  const names = ["look"];
  const ops = connect({ url: await serveOverHttp(names, options) });
  expect(await ops.call("ops.look")).toBe("look done");
  names.push("fix");
  expect(await ops.names()).toEqual(["ops.look", "ops.fix"]);
});

test("a stdio server that speaks only protocol 2026-07-28 is used, and a tool that it adds is seen", async () => {
  const script = `
    const { McpServer } = require(${JSON.stringify(resolve("@modelcontextprotocol/server"))});
    const { serveStdio } = require(${JSON.stringify(resolve("@modelcontextprotocol/server/stdio"))});
    serveStdio(() => {
      const server = new McpServer({ name: "ops", version: "1" });
      server.registerTool("grow", {}, () => {
        server.registerTool("grown", {}, () => ({ content: [] }));
        return { content: [{ type: "text", text: "Found 1 ticket." }], structuredContent: { id: 7 } };
      });
      return server;
    }, { legacy: "reject" });`;
  const ops = connect({ command: process.execPath, args: ["-e", script] });
  expect(await ops.call("ops.grow")).toBe('Found 1 ticket.\n{"id":7}');
  expect(await ops.names()).toEqual(["ops.grow", "ops.grown"]);
});

test("an address that is no MCP server is reported with its first refusal", async () => {
  const { url } = await startHttp((_, response) => response.writeHead(404) && "No such page");
  await expect(connect({ url }).names()).rejects.toThrow(/MCP server "ops" failed: .*No such page/);
});

test.each([
  ["the same JSON", ['{ "b": 2, "a": 1 }'], { a: 1, b: 2 }],
  ["a wrapped text", ["hello"], { result: "hello" }],
  ["a wrapped list", ['{"a":1}', '{"a":2}'], { result: [{ a: 1 }, { a: 2 }] }],
])("structuredContent that is only %s is not shown twice", (_, texts, structuredContent) => {
  expect(resultText(resultOf({ content: texts.map(said), structuredContent }))).toBe(texts.join("\n"));
});

test("objects get properties and arrays get items, at any depth, and data stays as it is", () => {
  const example = { type: "array" };
  const rows = { anyOf: [{ type: ["array", "null"] }], default: example };
  expect(withDefaults({ type: "object" })).toEqual({ type: "object", properties: {} });
  expect(
    withDefaults({ type: "object", properties: { rows, labels: { type: "object" } } }).properties,
  ).toEqual({
    rows: { anyOf: [{ type: ["array", "null"], items: {} }], default: { type: "array" } },
    labels: { type: "object", properties: {}, additionalProperties: true },
  });
});
