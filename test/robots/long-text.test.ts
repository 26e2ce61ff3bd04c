import { expect, test } from "vitest";
import { startHttp } from "../support/http.ts";
import { callsTool, failsWith, says, taskIn } from "../support/model.ts";
import { nodeScript, simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { agentOf, agentsNamed, byAgent } from "../support/teams.ts";

const CLOCK = { trigger_type: "clock" };
const JUDGE = { agent: "scout", description: "Any errors?" };
const READ = { process: "log", description: "Read the log." };

/** A program that prints a log with its one error between `before` and `after` characters. */
const logWith = (before, after = 0) =>
  nodeScript(`console.log("FIRST" + ".".repeat(${before}) + "ERROR" + ".".repeat(${after}) + "LAST")`);

const judging = ({ prompt, results }) => says(/ERROR/.test(prompt + results) ? "One error." : "No errors.");

const reading = (log, script = judging) =>
  startWatchbill({
    config: { processes: { log }, robots: { bot: simpleRobot({ plan: [READ, JUDGE] }) } },
    script,
  });

test("a long request reaches the model whole, with its question last", async () => {
  const ship = await startWatchbill({ config: { robots: { bot: simpleRobot() } }, script: [says("Blue.")] });
  const request = `${"word ".repeat(12_000)}What colour is it?`;
  await ship.run("bot", request);
  expect(ship.model.calls[0].prompt).toContain(request);
  expect(ship.receiver.results()).toEqual(["Blue."]);
});

test("no result is cut while all of them fit together", async () => {
  const small = Array(9).fill({ process: "small", description: "Read." });
  const ship = await startWatchbill({
    config: {
      processes: { log: logWith(7000, 1000), small: nodeScript("console.log('fine')") },
      robots: { bot: simpleRobot({ plan: [READ, ...small, JUDGE] }) },
    },
    script: judging,
  });
  await ship.run("bot");
  expect(ship.model.calls[0].prompt).not.toContain("[cut");
  expect(ship.receiver.results()).toEqual(["One error."]);
});

test("an error far into a log is read", async () => {
  const ship = await reading(logWith(90_000, 30_000));
  await ship.run("bot");
  expect(ship.receiver.results()).toEqual(["One error."]);
});

/** Searches whatever was cut, and then judges. */
const searching = (made) =>
  made.tools.includes("read_result") && !/offset \d+\]/.test(made.results)
    ? callsTool("read_result", { search: "error" })
    : judging(made);

test("a log that cannot fit keeps both ends, and the agent finds the error between them", async () => {
  const ship = await reading(logWith(200_000, 200_000), searching);
  await ship.run("bot");
  expect(ship.model.calls[0].prompt).toMatch(/FIRST\.+\n\[cut: \d+ characters.*\n\.+LAST\n.*read_result/);
  expect(ship.receiver.results()).toEqual(["One error."]);
});

test("on a model that takes no tools, the result and its summary say that it is incomplete", async () => {
  const toolless = (made) => (made.tools.length ? failsWith(400, "does not support tools") : judging(made));
  const ship = await reading(logWith(200_000, 200_000), toolless);
  const { delivery } = await ship.run("bot");
  expect(delivery.content).toMatchObject({ incomplete: true, summary: "Incomplete: No errors." });
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(
      /^No errors\.\n\n\*\*Incomplete.*task-002 \(Any errors\?\): only the start and the end of the task result/s,
    ),
  ]);
});

test("an agent cannot stay quiet before it has looked into what was cut", async () => {
  const quiet = callsTool("nothing_to_report");
  const ship = await reading(logWith(200_000, 200_000), [
    quiet,
    callsTool("read_result", { search: "panic" }),
    quiet,
  ]);
  expect((await ship.run("bot", CLOCK)).quiet).toBe(true);
  expect(ship.model.calls[2].results).toEqual([
    expect.stringContaining("You have not seen everything"),
    expect.stringContaining("It is not in characters 0 to 4000"),
  ]);
});

test("material is cut to fit a small context, and the result says so", async () => {
  const small = (made) =>
    made.prompt.length > 30_000 ? failsWith(400, "context length exceeded") : judging(made);
  const ship = await reading(logWith(40_000, 40_000), small);
  await ship.run("bot");
  expect(ship.model.calls.find((made) => taskIn(made) && made.prompt.length <= 30_000).prompt).toMatch(
    /FIRST.*LAST.*Any errors/s,
  );
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(/^No errors.*Incomplete.*context was full/s),
  ]);
});

test.each([
  [
    "is a short page of more than 5 MB",
    "text/html",
    `<p>Fine</p><!--${".".repeat(5_100_000)}--><p>ERROR</p>`,
  ],
])("a result is incomplete if a tool's answer %s", async (_, type, page) => {
  const site = await startHttp((_request, response) => response.setHeader("content-type", type) && page);
  const ship = await startWatchbill({
    config: {
      tools: { http: { logs: { base_url: site.url } } },
      agents: { scout: { tools: ["logs"] } },
      robots: { bot: simpleRobot() },
    },
    script: [callsTool("logs"), judging],
  });
  await ship.run("bot");
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(/^No errors.*Incomplete.*the result of logs/s),
  ]);
});

test("a program's output past the limit keeps its end, and is marked", async () => {
  const ship = await startWatchbill({
    config: { processes: { log: logWith(3_000_000) }, robots: { bot: simpleRobot({ plan: [READ] }) } },
  });
  const { body } = (await ship.run("bot")).delivery.content;
  expect(body.replace(/\.{3,}/g, "")).toMatch(
    /^FIRST\n\[cut: 2000015 characters.*\nERRORLAST\s+\*\*Incomplete/,
  );
});

test("an answer that was cut short is marked in the write-up by code", async () => {
  const plan = ["One.", "Two."].map((description) => ({ agent: "scout", description }));
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ plan }) } },
    script: [says("Hosts a, b and", { finish: "length" }), says("Fine."), says("All is fine.")],
  });
  await ship.run("bot");
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(/^All is fine.*Incomplete.*task-001.*cut short/s),
  ]);
});

test("a result is incomplete if its goals were cut short", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ plan: undefined, agents: ["scout"] }) } },
    script: [
      says("1. Check A. 2. Che", { finish: "length" }),
      says({ tasks: [{ executor_id: "scout", description: "Check A." }] }),
      says("A is fine."),
    ],
  });
  await ship.run("bot");
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(/^A is fine.*Incomplete.*planning.*cut short/s),
  ]);
});

const delegating = (log, scripts) =>
  startWatchbill({
    config: {
      processes: { log },
      agents: agentsNamed("scout", "lead", "ann"),
      teams: { crew: { coordination: "swarm", supervisor: "lead", workers: ["ann"] } },
      robots: { bot: simpleRobot({ plan: [READ, { team: "crew", description: "Any errors?" }] }) },
    },
    script: (made) => (agentOf(made) ? byAgent(scripts)(made) : says("Written up.")),
  });

const leading = [callsTool("create-task", { title: "Look" }), says("Waiting."), says("Done.")];

test("a team's leader and its workers get the whole brief", async () => {
  const ship = await delegating(logWith(120_000, 10_000), { lead: leading, ann: [judging] });
  await ship.run("bot");
  expect(ship.model.calls.every(({ prompt }) => prompt.includes("ERROR"))).toBe(true);
  expect(ship.receiver.results()).toEqual(["Written up."]);
});

test("a worker reads on in a brief that does not fit", async () => {
  const ship = await delegating(logWith(200_000, 200_000), { lead: leading, ann: [searching, judging] });
  await ship.run("bot");
  expect(ship.model.calls.findLast((made) => agentOf(made) === "ann").results[0]).toContain(".ERROR.");
  expect(ship.receiver.results()).toEqual(["Written up."]);
});

test("what a worker's answer lacks is marked in the run's result", async () => {
  const ship = await delegating(logWith(1), { lead: leading, ann: [says("Half a", { finish: "length" })] });
  await ship.run("bot");
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(/^Written up.*Incomplete.*\(Look\).*cut short/s),
  ]);
});

test("a program's colour codes reach neither its result nor its error", async () => {
  const red = (text) => `"\\x1b[1;31m${text}\\x1b[0m"`;
  const processes = {
    log: nodeScript(`console.log(${red("3 failed")})`),
    bad: nodeScript(`console.error(${red("No disk")}); process.exit(1)`),
  };
  const robots = {
    bot: simpleRobot({ plan: [READ] }),
    broken: simpleRobot({ plan: [{ ...READ, process: "bad" }] }),
  };
  const ship = await startWatchbill({ config: { processes, robots } });
  expect((await ship.run("bot")).delivery.content).toEqual({ summary: "3 failed", body: "3 failed\n" });
  expect((await ship.run("broken")).error).toMatch(/code 1: No disk$/);
});
