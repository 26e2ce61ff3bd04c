// What the servers are asked to do, and what the scripted model answers.
import { call, callsTool, says } from "../test/support/replies.ts";

export const CLOCKS = ["clock-a", "clock-b"];
export const SLOT_MS = 3000;
/** A spender's workers never stop, at this many tokens a call. */
export const SPENDING = { budget: 2500, call: 1000 };

export const WORKERS = ["ann", "bob", "cy"];
const STEPS = 3;

/** Seven in ten are plans, two are for a team, and one is for a team that must be stopped by its budget. */
export const ordersFor = (count) =>
  Array.from({ length: count }, (_, at) => {
    const kind = { 2: "team", 4: "spender", 7: "team" }[at % 10] ?? "plan";
    // Failures are told once a streak, so each spender is a robot of its own.
    const robot = `${kind}-${kind === "spender" ? at : at % 4}`;
    return { kind, name: `order-${kind}-${at}`, robot, budget: SPENDING.budget };
  });

export function configFor(url, orders) {
  const robot = (task, more) => ({
    plan: [{ ...task, description: "Do the order." }],
    quota: { max: 100 },
    deliver: [{ channel: "hook" }],
    ...more,
  });
  const robotFor = ({ kind, budget }) =>
    kind === "plan"
      ? robot({ agent: "solo" })
      : robot({ team: "crew" }, kind === "spender" && { budget: { tokens: budget } });
  const agent = (name) => [name, { prompt: `<${name}>`, tools: ["ledger.write"] }];
  const model = { provider: "openai-compatible", base_url: url, model: "scripted", retries: 20 };
  return {
    models: { default: { ...model, max_tokens: SPENDING.call, headers: { "x-server": "${DRILL_SERVER}" } } },
    tools: { mcp: { ledger: { url: `${url}/mcp` } } },
    agents: Object.fromEntries(["solo", "lead", ...WORKERS].map(agent)),
    teams: { crew: { coordination: "hierarchical", supervisor: "lead", workers: WORKERS } },
    channels: { hook: { platform: "webhook", base_url: `${url}/hook` } },
    robots: Object.fromEntries([
      ...orders.map((order) => [order.robot, robotFor(order)]),
      ...CLOCKS.map((name) => [
        name,
        robot({ agent: "solo" }, { system_prompt: name, clock: { every: `${SLOT_MS}ms` } }),
      ]),
    ]),
  };
}

export const slotName = (robot, dueAt) => `${robot}@${new Date(dueAt).toISOString().slice(0, 19)}`;

/** Which run and agent a request is from, by its own words alone. */
export function identify({ system, said: [prompt] }) {
  const agent = /^<(\w+)>/.exec(system)[1];
  const clock = CLOCKS.find((name) => system.includes(name));
  if (clock) return { agent, run: slotName(clock, /the slot at (\S+Z)/.exec(prompt)[1]) };
  return { agent, run: /(?:"order": ?"|Part of )(order-[a-z-]+\d+)/.exec(prompt)[1] };
}

function lead({ run, turn, results }) {
  const title = `Part of ${run}`;
  if (turn === 0) return { calls: WORKERS.map(() => call("create-task", { title, description: title })) };
  const assign = (agentId, at) => call("assign-task", { taskId: JSON.parse(results[at]).id, agentId });
  if (turn === 1) return { calls: WORKERS.map(assign) };
  return turn === 2 ? says("Waiting.") : undefined;
}

/** The reply to a call. It carries the call's `mark`, so that whatever follows from it can be traced to it. */
export function replyTo({ run, agent, turn, results, mark }) {
  const isSpending = run.includes("spender") && agent !== "lead";
  const usage = isSpending ? { input: 100, output: SPENDING.call - 100 } : { input: 1, output: 1 };
  const write = isSpending || turn < STEPS ? callsTool("ledger__write", { mark }) : undefined;
  const step = agent === "lead" ? lead({ run, turn, results }) : write;
  const isResult = !step && !WORKERS.includes(agent);
  return { ...step, text: `${isResult ? "Result" : "Working"} ${mark}`, usage, isResult };
}
