import { expect, test } from "vitest";
import { watchbill } from "../support/binary.ts";
import { startHttp } from "../support/http.ts";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { clientOf, reaches, refusal } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";
import { gate, until } from "../support/until.ts";

const ask = (question) => callsTool("ask_person", { question });
const restart = callsTool("cluster", { path: "/restart" });
const repeatAnswers = ({ results }) => says(results.join("|"));

async function startAsking(script) {
  const tools = { http: { cluster: { base_url: (await startHttp()).url, approve: true } } };
  const agents = { scout: { prompt: "Mend it.", tools: ["cluster"] } };
  const ship = await startWatchbill({ config: { tools, agents, robots: { bot: simpleRobot() } }, script });
  const id = await ship.trigger("bot", { trigger_type: "clock" });
  const asks = (question) =>
    until(async () => {
      const run = await ship.execution(id);
      return run.waiting_question === question && (run.waiting_question_id ?? "unnamed");
    });
  return { ship, api: clientOf(ship), id, asks };
}

test("a reply that names a question which has passed is 409, and answers nothing else", async () => {
  const working = gate();
  const { ship, api, id, asks } = await startAsking([
    ask("Which port?"),
    () => working.opened,
    repeatAnswers,
  ]);
  const question_id = await asks("Which port?");
  await api.replyToTask("bot", id, "task-001", { message: "Oslo", question_id });
  const stale = { message: "Yes", question_id };
  expect(await refusal(api.interact("bot", { ...stale, execution_id: id }))).toMatch(/^409/);

  working.open(ask("Delete it all?"));
  const next = await asks("Delete it all?");
  expect(await refusal(api.replyToTask("bot", id, "task-001", stale))).toMatch(/^409/);
  expect(await refusal(api.interact("bot", { ...stale, execution_id: id }))).toMatch(/^409/);
  expect(await refusal(api.resumeExecutionFrom("bot", id, question_id))).toMatch(/^409/);
  await api.resumeExecutionFrom("bot", id, next);
  expect((await ship.ended(id)).delivery.content.body).toMatch(/^Oslo\|Nobody will answer/);
});

test("the command in a question's notice answers that question and no later one", async () => {
  const { ship, api, id, asks } = await startAsking([
    ask("Which port?"),
    ask("Delete it all?"),
    repeatAnswers,
  ]);
  await asks("Which port?");
  await api.replyToTask("bot", id, "task-001", { message: "Oslo" });
  await until(() => ship.receiver.notices().length === 2);
  const follow = (notice, answer) => {
    const words = /watchbill (reply .*)/.exec(notice)[1].replace('"ANSWER"', answer).split(" ");
    return watchbill(ship, ...words, "--url", ship.url);
  };
  const [first, second] = ship.receiver.notices();
  expect(await follow(first, "Yes")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("does not wait for"),
  });
  expect(await follow(second, "No")).toMatchObject({ code: 0, stdout: "Oslo|No\n" });
});

test("a resume that names a question or a pause denies no approval that came after it", async () => {
  const { ship, api, id, asks } = await startAsking([ask("Which port?"), restart, repeatAnswers]);
  const question = await asks("Which port?");
  await api.replyToTask("bot", id, "task-001", { message: "Oslo" });
  const approval = await until(async () => (await api.listApprovals({ status: "pending" })).data[0]);
  await reaches(ship, id, "waiting");
  for (const from of [question, "pause"])
    expect((await ship.request("POST", `/v1/executions/${id}/resume/${from}`)).status).toBe(409);
  expect((await api.getApproval(approval.id)).status).toBe("pending");

  await api.resumeWorkspaceExecutionFrom(id, approval.id);
  expect((await ship.ended(id)).status).toBe("completed");
  expect((await api.getApproval(approval.id)).status).toBe("denied");
});
