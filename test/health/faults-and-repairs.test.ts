import { expect, test } from "vitest";
import { seeded } from "../../drill/chance.ts";
import { concernsOf, HOUR, idle, MINUTE, pass, startDestination } from "../support/health.ts";
import { startHttp } from "../support/http.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { clientOf } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";
import { agentOf } from "../support/teams.ts";

const NAMES = ["ant", "bee", "cow", "doe"];
const HOURS = 30;
const SEEDS = process.env.SEEDS?.split(",") ?? ["1", "2"];

/** What the agent of a robot's second task replies under each fault of its model. The first task has only `key`. */
const MODEL_FAULTS = {
  key: failsWith(401),
  task: says(""),
  question: callsTool("ask_person", { question: "Which port?" }),
  approval: callsTool("cluster", { path: "/restart" }),
};
const DESTINATION_FAULTS = { down: 503, refusing: 400, gone: 410 };
const FAULTS = [...Object.keys(MODEL_FAULTS), ...Object.keys(DESTINATION_FAULTS), "limit"];

/** Hourly robots of two tasks, each with its own destination and its own set of faults. */
async function startFleet() {
  const cluster = await startHttp();
  const robots = {};
  for (const name of NAMES) robots[name] = { faults: new Set(), out: await startDestination() };
  const each = (make) => Object.fromEntries(NAMES.flatMap(make));
  const config = () => ({
    tools: { http: { cluster: { base_url: cluster.url, approve: true } } },
    agents: each((name) =>
      [1, 2].map((task) => [`${name}-${task}`, { prompt: `<${name}-${task}>`, tools: ["cluster"] }]),
    ),
    channels: each((name) => [[name, robots[name].out.channel]]),
    notices: { channel: "hook" },
    robots: each((name) => [
      [
        name,
        {
          clock: { cron: "0 * * * *" },
          cost_limit: robots[name].faults.has("limit") ? 0.000001 : 1000,
          approvals: { timeout: "10d" },
          plan: [1, 2].map((task) => ({ agent: `${name}-${task}`, description: "Look." })),
          deliver: [{ channel: name }],
        },
      ],
    ]),
  });
  function script(made) {
    const [name, task] = agentOf(made)?.split("-") ?? [];
    const fault = Object.keys(MODEL_FAULTS).find(
      (one) => robots[name]?.faults.has(one) && (task === "2" || one === "key"),
    );
    return MODEL_FAULTS[fault] ?? says("Fine.");
  }
  const ship = await startWatchbill({
    config: config(),
    script,
    modelSettings: { price: { input: 1, output: 1 } },
  });
  return { ship, robots, config };
}

/** Clears up after a robot's faults as its owner would, without looking at its concerns. */
async function clearUp(ship, name) {
  const api = clientOf(ship);
  for (const { id } of (await api.listExecutions(name, { status: "waiting" })).data)
    await api.resumeExecution(name, id);
  const [{ id: subscription_id, status }] = (await api.listSubscriptions({ robot: name })).data;
  if (status === "paused") await api.rebindSubscription(subscription_id, {});
  for (const { id } of (await api.listDeliveries({ subscription_id, status: "failed", kind: "result" })).data)
    await api.resendDelivery(id);
}

test.each(SEEDS)(
  "over random faults and repairs, a robot that has missed a result has a concern and a healthy one has none (seed %s)",
  { timeout: 240_000 },
  async (seed) => {
    const random = seeded(seed);
    const pick = (all) => all[Math.floor(random() * all.length)];
    const { robots, config, ...started } = await startFleet();
    let { ship } = started;
    let downAt = Number.NEGATIVE_INFINITY;
    const [story, verdicts] = [[], new Set()];
    await pass(ship, HOUR + 10 * MINUTE);

    for (let hour = 0; hour < HOURS; hour++) {
      const name = pick(NAMES);
      const { faults, out } = robots[name];
      if (faults.size > 0 && random() < 0.7) faults.clear();
      else faults.add(pick(FAULTS));
      story.push(`${name}: ${[...faults].join("+") || "repaired"}`);
      out.status = DESTINATION_FAULTS[[...faults].findLast((fault) => DESTINATION_FAULTS[fault])] ?? 200;
      await ship.apply(config());
      if (faults.size === 0) await clearUp(ship, name);
      await idle(ship);
      // What was waiting for its next try goes now, so that it is not taken for this hour's result.
      await pass(ship, 20 * MINUTE);

      for (const robot of Object.values(robots)) robot.out.results.length = 0;
      if (random() < 0.05) {
        ship = await ship.restart(ship.clock.now().getTime() + HOUR + 30 * MINUTE);
        downAt = hour;
        story.push("no server for a slot");
        await idle(ship);
      } else await pass(ship, 30 * MINUTE);
      await pass(ship, 10 * MINUTE);

      const concerns = await concernsOf(ship);
      for (const [member, robot] of Object.entries(robots)) {
        const own = concerns.filter(({ member_id }) => member_id === member);
        const hasResult = downAt < hour && robot.out.results.some((text) => !/incomplete/i.test(text));
        const said = `${member} after ${story.join(", ")}`;
        if (!hasResult) expect(own, said).not.toEqual([]);
        if (robot.faults.size === 0 && downAt < hour) expect([hasResult, own], said).toEqual([true, []]);
        verdicts.add(hasResult);
      }
      // Nothing makes up for a missed slot, so the owner's repair is to take note of it.
      for (const { id } of concerns.filter(({ kind }) => kind === "missed"))
        await clientOf(ship).acknowledgeConcern(id);
    }
    expect(verdicts).toEqual(new Set([true, false]));
  },
);
