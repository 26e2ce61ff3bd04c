import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BACKTRACKING } from "../support/awkward.ts";
import { isAlive } from "../support/binary.ts";
import { referenceServer, testMcpServer } from "../support/mcp.ts";
import { call, callsTool, says } from "../support/model.ts";
import { simpleRobot, tempFolder } from "../support/project.ts";
import { freePort } from "../support/rabbitmq.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const start = (mcp, script, more = {}) =>
  startWatchbill({
    script,
    config: {
      tools: { mcp },
      agents: { scout: { tools: ["*.*"] } },
      robots: { bot: simpleRobot(), ...more },
    },
  });

/** Calls the tool that the request names, then answers with its result. */
const obedient = ({ prompt, results }) =>
  results.length ? says(results[0].slice(0, 200)) : callsTool(/<request>\n(\S+)/.exec(prompt)[1]);

test("a tool that never answers times out, is not sent again, and the run goes on", async () => {
  const mcp = testMcpServer({ timeout: "2s" });
  const ship = await start({ ops: mcp.settings }, obedient);
  const id = await ship.trigger("bot", "ops__add_one_and_hang");
  await until(() => mcp.calls().length === 1);
  await ship.advance(2000);
  expect((await ship.ended(id)).delivery.content.body).toContain("timed out after 2s");
  expect(mcp.calls()).toHaveLength(1);
});

test("a wrapped server that exits mid-call is named and replaced, one tree at a time", async () => {
  const mcp = testMcpServer({ wrapped: true });
  const ship = await start({ ops: mcp.settings }, obedient);
  expect((await ship.run("bot", "ops__exit")).delivery.content.body).toContain('MCP server "ops"');
  for (let run = 0; run < 20; run++)
    expect((await ship.run("bot", "ops__look")).delivery.content.body).toBe("all quiet");
  expect(mcp.pids().map(isAlive)).toEqual([false, true]);
  await ship.stop();
  expect(mcp.pids().map(isAlive)).toEqual([false, false]);
});

test("a result is held to its tool's outputSchema, even by a pattern that backtracks", async () => {
  const calls = ["aaa", BACKTRACKING.text].map((code) => call("ops__typed", { code }));
  const ship = await start({ ops: testMcpServer().settings }, [{ calls }, says("Done.")]);
  await ship.run("bot");
  expect(ship.model.calls[1].results).toEqual([
    '{"code":"aaa"}',
    expect.stringMatching(/The tool ran, but .* result\/code must match pattern/),
  ]);
});

test("a 5 MB result is cut to the cap, with a note", async () => {
  const ship = await start({ ops: testMcpServer().settings }, obedient);
  expect((await ship.run("bot", "ops__flood")).status).toBe("completed");
  expect(ship.model.calls[1].results).toEqual([
    expect.stringMatching(
      /^x{10000}\n\[cut: 4980000 characters are left out here.*\]\nx{10000}\n.*read_result.*$/,
    ),
  ]);
});

test("alike and long tool names are distinct, valid, stable, and reach their own tools", async () => {
  const mcp = { a: testMcpServer({ label: "a" }).settings, b: testMcpServer({ label: "b" }).settings };
  const wanted = (tools) => tools.filter((name) => /send_email|^a__nnn/.test(name));
  const ship = await start(mcp, ({ tools, results }) =>
    results.length ? says("Done.") : { calls: wanted(tools).map((name) => call(name)) },
  );
  await ship.run("bot");
  await (await ship.restart()).run("bot");

  const [first, second, third] = ship.model.calls;
  expect(new Set(first.tools).size).toBe(first.tools.length);
  for (const name of first.tools) expect(name).toMatch(/^[A-Za-z0-9_-]{1,64}$/);
  expect(third.tools).toEqual(first.tools);
  expect(second.results).toEqual([
    "a send_email",
    `a ${"n".repeat(69)}a`,
    `a ${"n".repeat(69)}b`,
    "b send_email",
  ]);
});

test("a stdio server gets only its own variables, PATH and HOME", async () => {
  const ship = await start({ ops: testMcpServer().settings }, obedient);
  expect((await ship.run("bot", "ops__variables")).delivery.content.body).toBe("HOME JOURNAL LABEL PATH");
});

test("a server that cannot start fails the run, naming it and the fix", async () => {
  const ship = await start({ ops: { command: "no-such-program" } }, obedient);
  expect((await ship.run("bot")).error).toMatch(
    /MCP server "ops".*"no-such-program" was not found\. Install it/,
  );
});

test("an approve pattern that fits no tool shuts its server, and doctor says why", async () => {
  const mcp = testMcpServer({ approve: ["ops.send_*", "add_oen"] });
  const ship = await start({ ops: mcp.settings }, () => callsTool("ops__add_one"), {
    direct: { plan: [{ mcp: "ops.add_one", description: "Add." }] },
  });
  const why = /tools\.mcp\.ops\.approve: "add_oen" fits none.*Did you mean "add_one"/;
  for (const robot of ["bot", "direct"]) expect((await ship.run(robot)).error).toMatch(why);
  expect(mcp.calls()).toEqual([]);
  expect((await ship.get("/v1/doctor")).findings).toContainEqual({
    subject: "MCP server ops",
    status: "failed",
    detail: expect.stringMatching(why),
  });
});

test("the reference filesystem server reads and writes, for an agent and for a plan", async () => {
  const folder = tempFolder();
  const [source, copy] = [join(folder, "in.txt"), join(folder, "out.txt")];
  writeFileSync(source, "héllo");
  const ship = await start(
    { files: { command: process.execPath, args: [referenceServer("filesystem"), folder], approve: false } },
    [
      callsTool("files__read_text_file", { path: source }),
      ({ results }) => callsTool("files__write_file", { path: copy, content: `${results[0]}!` }),
      says("Copied."),
    ],
    { direct: { plan: [{ mcp: "files.read_text_file", description: "Read.", args: [{ path: copy }] }] } },
  );
  await ship.run("bot");
  expect(readFileSync(copy, "utf8")).toBe("héllo!");
  expect((await ship.run("direct")).delivery.content.body).toBe("héllo!");
});

test("the reference everything server works over stdio, Streamable HTTP and SSE, across its own restart", async () => {
  const [port, ssePort] = [await freePort(), await freePort()];
  async function startRemote(transport, port) {
    const child = spawn(process.execPath, [referenceServer("everything"), transport], {
      env: { PORT: port },
      stdio: "ignore",
    });
    onTestFinished(() => void child.kill());
    await until(() => fetch(`http://127.0.0.1:${port}/`).catch(() => false));
    return child;
  }
  const startRemotes = () => Promise.all([startRemote("streamableHttp", port), startRemote("sse", ssePort)]);
  const remotes = await startRemotes();
  const calls = [
    call("near__get-sum", { a: 2, b: 3 }),
    call("far__echo", { message: "hi" }),
    call("far__get-tiny-image"),
    call("near__get-sum", { a: "x" }),
    call("old__echo", { message: "there" }),
    call("old__get-structured-content", { location: "Chicago" }),
  ];
  const ship = await start(
    {
      near: { command: process.execPath, args: [referenceServer("everything")] },
      far: { url: `http://127.0.0.1:${port}/mcp` },
      old: { url: `http://127.0.0.1:${ssePort}/sse` },
    },
    ({ results }) => (results.length ? says("Done.") : { calls }),
  );
  const expected = ["5", "Echo: hi", "file.png, image/png", "nvalid", "Echo: there", "humidity"].map((text) =>
    expect.stringContaining(text),
  );
  await ship.run("bot");
  expect(ship.model.calls[1].results).toEqual(expected);
  expect(ship.model.calls[1].results.at(-1).match(/humidity/g)).toHaveLength(1);
  expect(ship.model.calls[1].body.messages.at(-1).content[1].image_url.url).toMatch(
    /^data:image\/png;base64,iVBOR/,
  );

  await Promise.all(remotes.map((remote) => remote.kill() && once(remote, "exit")));
  await startRemotes();
  await ship.run("bot");
  expect(ship.model.calls[3].results).toEqual(expected);
});
