import { expect, test } from "vitest";
import { callsTool, says, taskIn } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { saying } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";

const plan = ["One.", "Two."].map((description) => ({ agent: "scout", description }));

/** Runs a robot, and instructs it while the first model call that `isHeld` is in flight. */
async function instructDuring(robot, isHeld, reply = () => says("In English.")) {
  let instructed;
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot(robot) } },
    async script(made) {
      if (made.prompt.includes("Write in French.")) return says("En français.");
      if (isHeld(made))
        instructed ??= await ship.request("POST", "/v1/robots/bot/intervene", {
          action: "instruct",
          ...saying("Write in French."),
        });
      return reply(made);
    },
  });
  const run = await ship.run("bot", { trigger_type: "clock" });
  return { ship, run, instructed };
}

test("an instruction that comes during the write-up is used, and is in the transcript", async () => {
  const { ship, run, instructed } = await instructDuring({ plan }, (made) => !taskIn(made));
  expect(instructed.status).toBe(200);
  expect(ship.receiver.results()).toEqual(["En français."]);
  expect(await ship.transcript(run.id)).toContainEqual(
    expect.objectContaining({ kind: "message", text: expect.stringContaining("Write in French.") }),
  );
});

test("an instruction that comes as the run goes quiet is used", async () => {
  const { ship } = await instructDuring(
    {},
    () => true,
    () => callsTool("nothing_to_report"),
  );
  expect(ship.receiver.results()).toEqual(["En français."]);
});

test("an instruction that comes during learning is refused", async () => {
  const reply = ({ schema }) => says(schema ? { notes: [] } : "In English.");
  const { instructed } = await instructDuring({ learn: { on: true } }, ({ schema }) => schema, reply);
  expect(instructed).toMatchObject({
    status: 409,
    body: { error_description: expect.stringContaining("has its result") },
  });
});

test.each([
  ["task.add", "finds nothing to do", { plan: undefined, agents: ["scout"] }, "Set the goals."],
  ["goal.add", "finds nothing to do", { plan: undefined, agents: ["scout"] }, "Set the goals."],
  ["task.add", "stops at a quiet gate", { plan: [{ ...plan[0], stop_if_quiet: true }, plan[1]] }, "One."],
])("%s is acted on though the run %s", async (action, _, robot, quietAt) => {
  const ship = await startWatchbill({
    config: { robots: { bot: simpleRobot(robot) } },
    async script(made) {
      if (made.schema) return says({ tasks: [{ executor_id: "scout", description: "Count the logs." }] });
      if (!made.prompt.endsWith(quietAt)) return says(`Did: ${taskIn(made)}`);
      await ship.ok("POST", "/v1/robots/bot/intervene", { action, ...saying("Count the logs.") });
      return callsTool("nothing_to_report");
    },
  });
  await ship.run("bot", { trigger_type: "clock" });
  expect(ship.receiver.results()).toEqual(["Did: Count the logs."]);
});

test.each([
  ["trigger", { trigger_type: "clock", ...saying("Only today's.") }, "messages"],
  ["trigger", { ...saying("Look at this."), data: { order: 7 } }, "data"],
  ["trigger", { trigger_type: "event", source: "shop", ...saying("Hurry.") }, "messages"],
  ["intervene", { action: "task.add", ...saying("Restart it."), plan_at: "2027-02-01T00:00:00Z" }, "plan_at"],
])("%s refuses %j, of which a field would have no effect", async (route, body, field) => {
  const ship = await startWatchbill({ config: { robots: { bot: simpleRobot() } }, script: [] });
  const refusal = await ship.request("POST", `/v1/robots/bot/${route}`, body);
  expect(refusal).toMatchObject({ status: 400, body: { error_description: expect.stringContaining(field) } });
});
