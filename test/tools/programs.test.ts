import { expect, test } from "vitest";
import { lexMarkdown } from "../../src/channels/text/lexer.ts";
import { locateProgram } from "../../src/lib/programs.ts";
import { withRules } from "../../src/tools/mcp/rules.ts";
import { referenceServer } from "../support/mcp.ts";
import { loadWith, toolsOf } from "../support/tools.ts";

const shell = (script, more = {}) => ({
  command: "sh",
  args: ["-c", script, "sh"],
  description: "A script.",
  ...more,
});
const withPrograms = async (processes, patterns?) => toolsOf(await loadWith({ processes }), patterns);

test("a program gets checked arguments on standard input, and never on its command line", async () => {
  const input = { properties: { service: { type: "string" } }, required: ["service"] };
  const { call } = await withPrograms({ logs: shell('echo "$#"; cat', { input }) });
  expect(await call("logs", { service: "--all; $(id)" })).toBe('0\n{"arguments":{"service":"--all; $(id)"}}');
  await expect(call("logs", { service: 1 })).rejects.toThrow("arguments/service must be string");
  await expect(withPrograms({ logs: shell("", { input: { required: "service" } }) })).rejects.toThrow(
    "processes.logs.input: This is not a usable JSON Schema",
  );
});

test("a null is left out where the argument's type has none, and kept where it has", async () => {
  const properties = { since: { type: "string" }, owner: { type: ["string", "null"] } };
  const { call } = await withPrograms({ logs: shell("cat", { input: { properties } }) });
  expect(await call("logs", { since: null, owner: null })).toBe('{"arguments":{"owner":null}}');
});

test("ok_exit_codes and cwd hold", async () => {
  const { call } = await withPrograms({
    grep: shell("pwd; exit 1", { ok_exit_codes: [0, 1], cwd: "/" }),
    strict: shell("exit 1"),
    lost: shell("pwd", { cwd: "nowhere" }),
  });
  expect(await call("grep")).toBe("/\n");
  await expect(call("strict")).rejects.toThrow("exited with code 1");
  await expect(call("lost")).rejects.toThrow("there is no such folder");
});

test("a script that is not executable is named as such, to a model and by doctor", async () => {
  const config = await loadWith(
    { processes: { logs: { command: "./logs.sh" } } },
    { "logs.sh": "#!/bin/sh" },
  );
  const { call } = await toolsOf(config, ["logs"]);
  await expect(call("logs")).rejects.toThrow("chmod +x");
  const locate = (command, cwd = config.directory) => locateProgram({ command, args: [], env: {}, cwd });
  expect(() => locate("./logs.sh")).toThrow("chmod +x");
  expect(() => locate("./other.sh")).toThrow("was not found");
  expect(() => locate("sh", "/no/such/folder")).toThrow("there is no such folder");
  expect(locate("sh")).toMatch(/bin\/sh$/);
});

test("a wildcard takes in only described programs, and those that may write then wait for a yes", async () => {
  const processes = { a: shell(""), b: shell("", { read_only: true }), c: { command: "true" }, d: shell("") };
  const { all } = await withPrograms(processes, ["*", "d"]);
  expect(all.slice(1).map(({ name, needsApproval }) => [name, Boolean(needsApproval)])).toEqual([
    ["a", true],
    ["b", false],
    ["d", false],
  ]);
});

test("output with a stray byte is both shown and attached", async () => {
  const { result } = await withPrograms({ log: shell(String.raw`printf 'caf\351'`) });
  expect((await result("log")).parts).toMatchObject([
    { text: "caf\ufffd" },
    { name: "log.txt", bytes: Buffer.from("café", "latin1"), attach: true },
  ]);
});

test("a program counts as a private tool for hosts, and one that needs approval is no delivery target", async () => {
  const processes = { pay: shell("", { approve: true }) };
  await expect(loadWith({ processes, agents: { a: { tools: ["fetch_url", "pay"] } } })).rejects.toThrow(
    "Add hosts:",
  );
  const robots = { bot: { delivery: { process: { enabled: true, targets: [{ process: "pay" }] } } } };
  await expect(loadWith({ processes, robots })).rejects.toThrow("a delivery cannot ask for");
});

test("fixed, read_only and max_calls hold on an MCP server, and a name that fits nothing stops it", async () => {
  const server = { command: process.execPath, args: [referenceServer("everything")] };
  const rules = { fixed: { a: "40" }, read_only: ["toggle-*"], approve: ["*"], max_calls: { "get-sum": 2 } };
  const config = await loadWith({ tools: { mcp: { demo: { ...server, ...rules } } } });
  const { named, call, all } = await toolsOf(config, ["demo.*"]);
  expect(named("demo.get-sum")).toMatchObject({
    inputSchema: { required: ["b"] },
    limits: [{ max: 2 }],
    needsApproval: true,
  });
  expect(await call("demo.get-sum", { a: 1, b: 2 })).toContain("42");
  expect(named("demo.toggle-simulated-logging")).toMatchObject({ effect: "read-only", needsApproval: false });
  const mistyped = { ...config.file.tools.mcp.demo, fixed: { mesage: "x" } };
  expect(() => withRules("demo", mistyped, all)).toThrow(/fixed: "mesage" fits none.*Did you mean "message"/);
});

test("output in columns is shown as code, and Markdown and prose are not", () => {
  const columns = "    PID TTY   CMD\n      1 ?     __init__\n  12345 pts/0 sh";
  expect([...lexMarkdown(`${columns}\n\nDone.`)]).toMatchObject([
    { type: "code", text: columns },
    {},
    { type: "paragraph" },
  ]);
  const others = ["One.  Two.\nThree.  Four.", "a  | b\n-- | --\n1  | 2", "- a  b\n- c  d"];
  expect(others.map((text) => lexMarkdown(text)[0].type)).toEqual(["paragraph", "table", "list"]);
});
