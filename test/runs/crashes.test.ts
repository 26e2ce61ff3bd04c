import { expect, test } from "vitest";
import { isAlive, serveBinary } from "../support/binary.ts";
import { expireHeartbeats } from "../support/database.ts";
import { testMcpServer } from "../support/mcp.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { createProject, simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, never, until } from "../support/until.ts";

const withTools = (mcp) => ({
  tools: { mcp: { ops: mcp.settings } },
  agents: { scout: { tools: ["ops.*"] } },
  robots: { bot: simpleRobot() },
});

/** `kill -9`, then a new server that finds the old one's heartbeats stale. */
async function crashAndRestart(server, project, mcp) {
  await server.signal("SIGKILL");
  for (const pid of mcp?.pids().filter(isAlive) ?? []) process.kill(pid);
  await expireHeartbeats(project.databaseUrl);
  return serveBinary(project);
}

test("after kill -9 a run finishes unaided and repeats no recorded call", async () => {
  const mcp = testMcpServer();
  const script = [
    callsTool("ops__add_one", {}, { reasoning: "R1" }),
    callsTool("ops__look"),
    never,
    says("Done."),
  ];
  const project = await createProject({ config: withTools(mcp), script });
  const first = await serveBinary(project);
  const id = await first.trigger("bot");
  await until(() => project.model.calls.length === 3);

  const second = await crashAndRestart(first, project, mcp);
  expect((await second.ended(id)).status).toBe("completed");
  await second.sent();
  const [, , cutOff, again] = project.model.calls;
  expect(again.body).toEqual(cutOff.body);
  expect(again.body.messages[2].reasoning_content).toBe("R1");
  expect((await second.transcript(id)).filter(({ kind }) => kind === "reply")).toHaveLength(3);
  expect(project.model.calls).toHaveLength(4);
  expect(mcp.calls()).toEqual(["add_one", "look"]);
  expect(project.receiver.results()).toEqual(["Done."]);
});

test("retrying the model after a tool call does not run the tool again", async () => {
  const mcp = testMcpServer();
  const ship = await startWatchbill({
    config: withTools(mcp),
    script: [callsTool("ops__add_one"), failsWith(500), says("Done.")],
  });
  expect((await ship.endedAfterBackoffs(await ship.trigger("bot"))).status).toBe("completed");
  expect(mcp.calls()).toEqual(["add_one"]);
});

test("a tool cut off by kill -9 is made again only if it is read-only", async () => {
  const mcp = testMcpServer({ timeout: "5s" });
  const both = {
    calls: ["ops__add_one_and_hang", "ops__look_for_ever"].map((name) => ({ name, args: "{}" })),
  };
  const project = await createProject({ config: withTools(mcp), script: [both, says("Done.")] });
  const first = await serveBinary(project);
  const id = await first.trigger("bot");
  await until(() => mcp.calls().length === 2);

  const second = await crashAndRestart(first, project, mcp);
  expect((await second.ended(id)).status).toBe("completed");
  expect(mcp.calls().sort()).toEqual(["add_one_and_hang", "look_for_ever", "look_for_ever"]);
  expect(project.model.calls[1].results[0]).toContain("outcome is unknown");
  await second.signal("SIGTERM");
});

test("a run that takes its server down at every resume fails after three, and others go on", async () => {
  const project = await createProject({
    config: { robots: { bot: simpleRobot() } },
    script: ({ prompt }) => (prompt.includes("poison") ? never() : says("Fine.")),
  });
  let server = await serveBinary(project);
  const id = await server.trigger("bot", "poison");
  for (let calls = 1; calls <= 4; calls++) {
    await until(() => project.model.calls.length === calls);
    server = await crashAndRestart(server, project);
  }
  expect(await server.ended(id)).toMatchObject({
    status: "failed",
    error: expect.stringContaining("resumed 3 times"),
  });
  await server.sent();
  expect(project.receiver.notices()).toHaveLength(1);
  expect((await server.run("bot")).status).toBe("completed");
});

test("a frozen worker is taken over, and when it wakes it records nothing and starts nothing", async () => {
  const mcp = testMcpServer();
  const late = gate();
  const project = await createProject({
    config: withTools(mcp),
    script: [() => late.opened, says("From the second.")],
  });
  const frozen = await serveBinary(project);
  const id = await frozen.trigger("bot");
  await until(() => project.model.calls.length === 1);
  frozen.child.kill("SIGSTOP");
  late.open(callsTool("ops__add_one"));

  // No clock is moved here: this is the takeover at its real pace.
  const second = await serveBinary(project);
  await second.ended(id);
  await second.sent();
  const record = () =>
    Promise.all(
      ["executions", "tasks", "transcript_entries", "deliveries"]
        .map((table) => second.sql(`select * from ${table}`))
        .concat(second.sql("select event_id from events order by id")),
    );
  const before = await record();

  frozen.child.kill("SIGCONT");
  // A graceful stop first lets the woken worker finish whatever it thinks it is doing.
  expect((await frozen.signal("SIGTERM")).code).toBe(0);
  expect(await record()).toEqual(before);
  expect(mcp.calls()).toEqual([]);
  expect(project.model.calls).toHaveLength(2);
  expect(project.receiver.results()).toEqual(["From the second."]);
  await second.signal("SIGTERM");
});

test("SIGTERM lets the step in hand finish, starts no other and leaves no child", async () => {
  const mcp = testMcpServer({ wrapped: true });
  const reply = gate();
  const project = await createProject({
    config: withTools(mcp),
    script: [() => reply.opened, says("Done.")],
  });
  const first = await serveBinary(project);
  const id = await first.trigger("bot");
  await until(() => project.model.calls.length === 1);
  const exited = first.signal("SIGTERM");
  await until(() =>
    fetch(`${first.url}/healthz`).then(
      () => false,
      () => true,
    ),
  );
  reply.open(callsTool("ops__add_one"));

  expect((await exited).code).toBe(0);
  expect(mcp.calls()).toEqual([]);
  expect(mcp.pids().filter(isAlive)).toEqual([]);
  const second = await serveBinary(project);
  expect((await second.ended(id)).status).toBe("completed");
  expect(project.model.calls.map(({ results }) => results)).toEqual([[], ["added"]]);
  await second.signal("SIGTERM");
});
