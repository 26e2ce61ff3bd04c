import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testMcpServer } from "../support/mcp.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { nodeScript, simpleRobot, tempFolder } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

const CLOCK = { trigger_type: "clock" };
const step = (description, more) => ({
  executor_type: "assistant",
  executor_id: "scout",
  description,
  ...more,
});
const free = (more) => ({ robots: { bot: simpleRobot({ plan: undefined, agents: ["scout"], ...more }) } });
const fixed = (plan, rest) => ({ ...rest, robots: { bot: simpleRobot({ plan }) } });

test("a clock run with no plan goes through all six phases", async () => {
  const ship = await startWatchbill({
    config: free({ system_prompt: "Watch the releases.", learn: { on: true } }),
    script: [
      says("Mondays bring releases."),
      says("# Goals\n**Find** new releases.\n- List them."),
      says({ tasks: [step("Read the feed.", { expected_output: "A version" }), step("Check the notes.")] }),
      says("v2 is out."),
      says({ score: 0.9, issues: [], suggestions: [] }),
      says("No breaking changes."),
      says("v2 is out and is safe to take."),
      says({ notes: [{ type: "insight", content: "The latest is v2.", tags: ["versions"] }] }),
    ],
  });
  const run = await ship.run("bot", CLOCK);

  expect(run).toMatchObject({
    status: "completed",
    phase: "learning",
    name: "Find new releases.",
    current_task_name: "Completed",
    inspiration: { clock: { tz: "UTC", hour: 8, day_of_week: "Monday" }, content: "Mondays bring releases." },
    tasks: [
      { id: "task-001", order: 0, source: "auto", status: "completed" },
      { id: "task-002", status: "completed" },
    ],
    results: [
      { success: true, output: "v2 is out.", validation: { passed: true, score: 0.9 } },
      { output: "No breaking changes." },
    ],
    delivery: {
      content: { summary: "v2 is out and is safe to take." },
      results: [{ type: "webhook", target: "hook", success: true }],
      success: true,
    },
    learning: [{ type: "insight", content: "The latest is v2." }],
    usage: { input_tokens: 80, output_tokens: 40 },
  });
  const { calls } = ship.model;
  expect(calls.every(({ system }) => system.includes("Watch the releases."))).toBe(true);
  expect(calls[1].prompt).toContain("Mondays bring releases.");
  expect(calls[2].schema.properties.tasks.items.properties.executor_id.enum).toEqual(["scout"]);
  expect(calls[5].prompt).toContain("v2 is out.");
  expect(ship.receiver.results()).toEqual(["v2 is out and is safe to take."]);
  const started = await ship.sql(
    "select envelope->'payload'->>'phase' as phase from events where event_type = 'execution.phase.started' order by id",
  );
  expect(started.map(({ phase }) => phase)).toEqual([
    "inspiration",
    "goals",
    "tasks",
    "run",
    "delivery",
    "learning",
  ]);
});

test("a person's run starts at goals, and planning tolerates a server that ignores the schema", async () => {
  const ship = await startWatchbill({
    config: free(),
    script: [
      says("Answer the question."),
      says(
        `Sure! \`\`\`json\n${JSON.stringify({ tasks: [step("Ask.", { executor_id: "scuot" })] })}\n\`\`\``,
      ),
      says("Here you go: [{executor_id: 'scout', description: 'Ask.',}]"),
      says("42"),
    ],
  });
  expect(await ship.run("bot", "What is it?")).toMatchObject({
    status: "completed",
    delivery: { content: { body: "42" } },
  });
  expect(ship.model.calls[0].prompt).toContain("<request>\nWhat is it?\n</request>");
  expect(ship.model.calls[2].prompt).toContain('Did you mean "scout"?');
});

test("a server that refuses JSON schemas is asked again without one", async () => {
  const plan = ({ schema }) =>
    schema ? failsWith(400, "response_format is unavailable") : says({ tasks: [step("Ask.")] });
  const ship = await startWatchbill({ config: free(), script: [says("Goal."), plan, plan, says("42")] });
  expect((await ship.run("bot")).status).toBe("completed");
});

test("a plan that never becomes usable, or is cut off, fails with that cause", async () => {
  const ship = await startWatchbill({
    config: free(),
    script: [
      says("Goal."),
      says("No."),
      says("{}"),
      says('{"tasks": [{"executor_id": "scout", "description": "Ask"}, {"exec'),
    ],
  });
  expect(await ship.run("bot")).toMatchObject({
    status: "failed",
    phase: "tasks",
    error: expect.stringContaining("no usable answer for tasks in 3 tries"),
  });
});

test("a free plan can call an MCP tool that the robot was given", async () => {
  const mcp = testMcpServer();
  const ship = await startWatchbill({
    config: {
      tools: { mcp: { ops: mcp.settings } },
      ...free({ resources: { mcp: [{ id: "ops", tools: ["look"] }] } }),
    },
    script: [
      says("Goal."),
      says({
        tasks: [{ executor_type: "mcp", executor_id: "ops.look", description: "Look.", arguments: "{}" }],
      }),
    ],
  });
  expect((await ship.run("bot")).delivery.content.body).toBe("all quiet");
  expect(ship.model.calls[1].schema.properties.tasks.items.properties.executor_id.enum).toEqual([
    "scout",
    "ops.look",
  ]);
});

test("a low score is retried with the issues fed back, up to max_attempts", async () => {
  const low = says({ score: 0.2, issues: ["No link."], suggestions: ["Add one."] });
  const plan = [
    { agent: "scout", description: "Find it.", validation_rules: ["Has a link"], max_attempts: 2 },
  ];
  const ship = await startWatchbill({
    config: fixed(plan),
    script: [says("Found."), low, says("At a.example"), says({ score: 0.6 }), says("1"), low, says("2"), low],
  });

  expect(await ship.run("bot")).toMatchObject({
    tasks: [{ attempts: 2 }],
    results: [{ success: true, output: "At a.example", validation: { passed: true } }],
  });
  expect(ship.model.calls[2].prompt).toMatch(/Found\..*No link\..*Add one\./s);
  expect(await ship.run("bot")).toMatchObject({
    status: "failed",
    error: expect.stringContaining("No link."),
    results: [{ success: false, validation: { passed: false } }],
  });
  expect(ship.model.calls).toHaveLength(8);
});

test("a failed task stops no later one, runs once if it is a program, and is named in the result", async () => {
  const processes = { broken: nodeScript("console.error('disk on fire'); process.exit(3)") };
  const plan = [
    { process: "broken", description: "Read the disk." },
    { agent: "scout", description: "Comment." },
  ];
  const ship = await startWatchbill({
    config: fixed(plan, { processes }),
    script: [says("All else is well."), says("Mostly well.")],
  });
  const run = await ship.run("bot", CLOCK);

  expect(run.tasks).toMatchObject([{ status: "failed", attempts: 1 }, { status: "completed" }]);
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(/^Mostly well\..*task-001 \(Read the disk\.\).*code 3: disk on fire/s),
  ]);
  expect(ship.model.calls.flatMap(({ tools }) => tools)).not.toContain("nothing_to_report");
});

test("results still go out when the report cannot be written or nothing can be learned", async () => {
  const plan = [
    { agent: "scout", description: "One." },
    { agent: "scout", description: "Two." },
  ];
  const config = { robots: { bot: simpleRobot({ plan, learn: { on: true } }) } };
  const ship = await startWatchbill({ config, script: [says("First."), says("Second."), failsWith(402)] });
  expect(await ship.run("bot")).toMatchObject({ status: "completed", learning: [] });
  expect(ship.receiver.results()).toEqual([
    expect.stringMatching(/no report could be written.*First\..*Second\./s),
  ]);
});

test("a program gets its arguments as they are, the trigger on its input, and only its own variables", async () => {
  const code =
    "console.log(JSON.stringify([process.argv.slice(1), Object.keys(process.env).sort(), JSON.parse(fs.readFileSync(0)).input]))";
  const config = fixed([{ process: "echo", description: "Echo.", args: ["$(id); *", 7] }], {
    processes: { echo: nodeScript(code, { env: { MINE: "1" } }) },
  });
  const ship = await startWatchbill({ config });
  const run = await ship.run("bot", "Hi");
  expect(run.executor_mode).toBe("standard");
  expect(JSON.parse(run.delivery.content.body)).toEqual([
    ["$(id); *", "7"],
    ["HOME", "MINE", "PATH"],
    { messages: [{ role: "user", content: "Hi" }] },
  ]);
});

test("nothing_to_report completes the run, sends nothing and marks the receipt", async () => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ clock: { every: "1h" }, learn: { on: true } }) } },
    script: [callsTool("nothing_to_report"), says("As you asked."), says({ notes: [] })],
  });
  await ship.settle();
  expect(await ship.receipts("bot")).toMatchObject([{ outcome: "ran", reason: "quiet" }]);
  expect(await ship.executions("bot")).toMatchObject([{ status: "completed", quiet: true }]);
  expect(await ship.deliveries()).toEqual([]);

  await ship.run("bot", "Tell me anyway.");
  expect(ship.model.calls.map(({ tools }) => tools.includes("nothing_to_report"))).toEqual([
    true,
    false,
    false,
  ]);
});

test("skip_if_unchanged makes no model call until one of the watched outputs changes", async () => {
  const folder = tempFolder();
  const set = (name, text) => writeFileSync(join(folder, name), text);
  const reader = (name) => ({ command: "cat", args: [join(folder, name)] });
  const plan = [
    ...["a", "b"].map((process) => ({ process, description: "Read.", skip_if_unchanged: true })),
    { agent: "scout", description: "Report." },
  ];
  set("a", "80%");
  set("b", "10%");
  const ship = await startWatchbill({
    config: fixed(plan, { processes: { a: reader("a"), b: reader("b") } }),
    script: () => says("Disks."),
  });

  expect((await ship.run("bot", CLOCK)).quiet).toBe(false);
  const calls = ship.model.calls.length;
  for (let run = 0; run < 2; run++) {
    expect(await ship.run("bot", CLOCK)).toMatchObject({
      status: "completed",
      quiet: true,
      tasks: [{}, {}, { status: "skipped" }],
    });
  }
  expect(ship.model.calls).toHaveLength(calls);
  set("b", "95%");
  expect((await ship.run("bot", CLOCK)).quiet).toBe(false);
  expect(ship.receiver.results()).toHaveLength(2);
});

test("a run is told what the last ones reported and learned, within a size limit, until it expires", async () => {
  let day = 0;
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot({ learn: { on: true, keep: 30 } }) } },
    script: ({ schema }) =>
      schema
        ? says({
            notes: [1, 2, 3].map((n) => ({
              type: "insight",
              content: `Note ${day}.${n} ${"y".repeat(900)}`,
            })),
          })
        : says(`Report ${day}. ${"x".repeat(30_000)}`),
  });
  for (day = 1; day <= 6; day++) {
    await ship.run("bot", CLOCK);
    await ship.advance(86_400_000);
  }
  const { prompt } = ship.model.calls.at(-2);
  expect(prompt).toContain("The last successful run started at 2027-01-15T08:00:00.000Z");
  expect(prompt.match(/Report \d/g)).toEqual(["Report 5", "Report 4", "Report 3"]);
  expect(prompt).toContain("Note 5.1");
  expect(prompt.length).toBeLessThan(15_000);

  await ship.advance(31 * 86_400_000);
  await ship.run("bot", CLOCK);
  expect(ship.model.calls.at(-2).prompt).not.toContain("Note ");
});

test("with no model and nowhere to deliver, a robot does a labelled dry run", async () => {
  const ship = await startWatchbill({
    config: free({ clock: { every: "1h" }, learn: { on: true }, deliver: [] }),
  });
  await ship.settle();
  const [receipt] = await ship.receipts("bot");
  expect(receipt.reason).toBe("dry run");
  expect(await ship.execution(receipt.execution_id)).toMatchObject({
    status: "completed",
    executor_mode: "dryrun",
    delivery: { content: { body: expect.stringContaining("[Dry run]") } },
  });
  expect(await ship.deliveries()).toEqual([]);
  expect(await ship.sql("select * from memories")).toEqual([]);
});

test.each([
  ["a deliver entry", {}],
  [
    "a webhook target",
    { deliver: [], delivery: { webhook: { enabled: true, targets: [{ url: "http://127.0.0.1:9/" }] } } },
  ],
])("with no model, a robot that has %s fails before it runs anything", async (_, more) => {
  const plan = [
    { process: "hello", description: "Greet." },
    { agent: "scout", description: "Judge." },
  ];
  const ship = await startWatchbill({
    config: {
      processes: { hello: nodeScript("console.log('hi')") },
      notices: { channel: "hook" },
      ...free({ plan, ...more }),
    },
  });
  const run = await ship.run("bot", { trigger_type: "event", source: "alerts", data: { status: "firing" } });
  expect(run).toMatchObject({
    status: "failed",
    executor_mode: "standard",
    error: expect.stringContaining("OPENAI_API_KEY"),
  });
  expect(await ship.transcript(run.id)).toEqual([]);
  expect(ship.receiver.notices()).toEqual([expect.stringContaining("needs a model")]);
  expect(JSON.stringify(await ship.get("/v1/concerns"))).toContain("needs a model");
});

test("the agent that resources.phases.run names does the tasks that a robot plans", async () => {
  const ship = await startWatchbill({
    config: free({ agents: undefined, resources: { phases: { run: "scout" } } }),
    script: [
      says("Goal."),
      ({ schema }) =>
        says({
          tasks: [step("Do.", { executor_id: schema.properties.tasks.items.properties.executor_id.enum[0] })],
        }),
      says("Done."),
    ],
  });
  expect((await ship.run("bot")).status).toBe("completed");
  expect(ship.model.calls[2].system).toContain("You are the scout.");
});

test("a preview tries the unapplied file, reads memory, and leaves no result, memory or delivery", async () => {
  const note = (content) => says({ notes: [{ type: "insight", content }] });
  const robots = { bot: simpleRobot({ learn: { on: true } }) };
  const ship = await startWatchbill({
    config: { robots },
    script: [says("Real."), note("Kept."), says("Tried."), note("Dropped.")],
  });
  await ship.run("bot", CLOCK);
  ship.write({ robots, agents: { scout: { prompt: "A new prompt." } } });
  const { execution_id } = await ship.ok("POST", "/v1/config/preview", { robot: "bot", trigger: CLOCK });

  expect(await ship.ended(execution_id)).toMatchObject({
    executor_mode: "preview",
    delivery: { content: { body: "Tried." }, results: [] },
  });
  expect(ship.model.calls[2]).toMatchObject({
    system: expect.stringContaining("A new prompt."),
    prompt: expect.stringContaining("Kept."),
  });
  expect(await ship.executions("bot")).toHaveLength(1);
  expect(await ship.sql("select content from memories")).toEqual([{ content: "Kept." }]);
  expect((await ship.ok("POST", "/v1/config/apply", { dry_run: true })).changes).toMatchObject([
    { kind: "agent", keys: ["prompt"] },
  ]);
});
