import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startHttp } from "../support/http.ts";
import { call, callsTool, says, taskIn } from "../support/model.ts";
import { nodeScript, simpleRobot, tempFolder } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { agentsNamed, byAgent } from "../support/teams.ts";

const CLOCK = { trigger_type: "clock" };
const QUIET = callsTool("nothing_to_report");
const check = (description, more) => ({ agent: "scout", description, ...more });

/** An agent that finds something in the tasks whose description says so. */
const checking = (plan, config = {}) =>
  startWatchbill({
    config: { ...config, robots: { bot: simpleRobot({ plan }) } },
    script: (made) => (taskIn(made)?.startsWith("Bad") ? says(`${taskIn(made)} is down.`) : QUIET),
  });

test.each([
  ["first", [check("Fine"), check("Bad B")]],
  ["last", [check("Bad B"), check("Fine")]],
  ["last, as a gate", [check("Bad B"), check("Fine", { stop_if_quiet: true }), check("Bad C")]],
])("a finding is delivered though a quiet check comes %s", async (_, plan) => {
  const ship = await checking(plan);
  expect(await ship.run("bot", CLOCK)).toMatchObject({ status: "completed", quiet: false });
  expect(ship.receiver.results()).toEqual(["Bad B is down."]);
});

test("a run is quiet once every agent's task has been done and is quiet", async () => {
  const plan = [check("Fine A"), { process: "list", description: "List." }, check("Fine B")];
  const ship = await checking(plan, { processes: { list: nodeScript("console.log('a b c')") } });
  const run = await ship.run("bot", CLOCK);
  expect(run).toMatchObject({ status: "completed", quiet: true });
  expect(run.tasks.map(({ status }) => status)).toEqual(["completed", "completed", "completed"]);
  expect(await ship.deliveries()).toEqual([]);
});

test("stop_if_quiet skips the later tasks only if its own is quiet", async () => {
  const gated = (first) => checking([check(first, { stop_if_quiet: true }), check("Bad B")]);
  const closed = await (await gated("Fine")).run("bot", CLOCK);
  expect(closed).toMatchObject({ quiet: true, tasks: [{ status: "completed" }, { status: "skipped" }] });
  const open = await (await gated("Bad A")).run("bot", CLOCK);
  expect(open).toMatchObject({ quiet: false, tasks: [{ status: "completed" }, { status: "completed" }] });
});

test("the write-up cannot drop what agents have found", async () => {
  const ship = await checking([check("Bad A"), check("Bad B")]);
  await ship.run("bot", CLOCK);
  expect(ship.receiver.results()).toEqual([expect.stringMatching(/Bad A is down.*Bad B is down/s)]);
});

test("an unchanged output does not silence an earlier finding", async () => {
  const plan = [check("Bad A"), { process: "same", description: "Read.", skip_if_unchanged: true }];
  const ship = await checking(plan, { processes: { same: nodeScript("console.log('same')") } });
  await ship.run("bot", CLOCK);
  await ship.run("bot", CLOCK);
  expect(ship.receiver.results()[1]).toBe("Bad A is down.");
});

test("an agent cannot go quiet on a result that it has not read", async () => {
  const site = await startHttp(() => "DOWN");
  const ship = await startWatchbill({
    config: {
      tools: { http: { status: { base_url: site.url } } },
      agents: { scout: { tools: ["status"] } },
      robots: { bot: simpleRobot() },
    },
    script: [
      { calls: [call("status"), call("nothing_to_report")] },
      ({ results }) => says(`It is ${results[0]}.`),
    ],
  });
  await ship.run("bot", CLOCK);
  expect(ship.receiver.results()).toEqual(["It is DOWN."]);
});

test("skip_if_unchanged sees a change anywhere in an output of any length", async () => {
  const file = join(tempFolder(), "log");
  const plan = [{ process: "log", description: "Read.", skip_if_unchanged: true }];
  const ship = await checking(plan, { processes: { log: { command: "cat", args: [file] } } });
  const quietWith = async (word) => {
    writeFileSync(file, `${"ok\n".repeat(600_000)}${word}${"ok\n".repeat(600_000)}`);
    return (await ship.run("bot", CLOCK)).quiet;
  };
  expect([await quietWith("up"), await quietWith("up"), await quietWith("no")]).toEqual([false, true, false]);
});

test("an unchanged watch does not skip a later one that has changed", async () => {
  const watch = (process) => ({ process, description: "Read.", skip_if_unchanged: true });
  const processes = {
    same: nodeScript("console.log('same')"),
    moving: nodeScript("console.log(process.pid)"),
  };
  const ship = await checking([watch("same"), check("Bad A"), watch("moving"), check("Bad B")], {
    processes,
  });
  await ship.run("bot", CLOCK);
  const { tasks, delivery } = await ship.run("bot", CLOCK);
  expect(tasks.map(({ status }) => status)).toEqual(["completed", "skipped", "completed", "completed"]);
  expect(delivery.content.body).toContain("Bad B is down.");
});

const teamRobot = (crew, scripts) =>
  startWatchbill({
    config: {
      agents: agentsNamed("lead", "ann"),
      teams: { crew },
      robots: { bot: simpleRobot({ plan: [{ team: "crew", description: "Check the shop." }] }) },
    },
    script: byAgent(scripts),
  });

test("a swarm with no leader can stay quiet", async () => {
  const ship = await teamRobot(
    { coordination: "swarm", workers: ["ann"] },
    { ann: [QUIET, says("Nothing new.")] },
  );
  expect(await ship.run("bot", CLOCK)).toMatchObject({ status: "completed", quiet: true });
  expect(await ship.deliveries()).toEqual([]);
});

test("a leader cannot go quiet before the work that it handed out is done", async () => {
  const lead = [
    callsTool("create-task", { title: "Look" }),
    QUIET,
    says("Waiting."),
    says("The shop is down."),
  ];
  const ship = await teamRobot(
    { coordination: "swarm", supervisor: "lead", workers: ["ann"] },
    { lead, ann: [says("Down.")] },
  );
  await ship.run("bot", CLOCK);
  expect(ship.receiver.results()).toEqual(["The shop is down."]);
});
