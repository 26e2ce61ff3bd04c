import { expect, test } from "vitest";
import { startHttp } from "../support/http.ts";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

/** A robot whose model gives `replies` in turn in each run. */
async function start() {
  const site = await startHttp(() => "green");
  let replies = [];
  const ship = await startWatchbill({
    config: {
      tools: { http: { status: { base_url: site.url } } },
      agents: { scout: { tools: ["status"] } },
      robots: { bot: simpleRobot() },
    },
    script: () => (replies.length > 1 ? replies.shift() : replies[0]),
  });
  return (...given) => {
    replies = given;
    return ship.run("bot");
  };
}

test("a model's reasoning is never part of a result, however it is marked", async () => {
  const run = await start();
  for (const text of [
    "The user wants a check.\nIt looks fine.</think>All is well.",
    "<think>a</think>\n<think>b</think>\nAll is well.",
    "a</think>b</think>All is well.",
    "A stray ` tick.\n</think>\n\nAll is well.",
    "<thinking>Let me see.</thinking>All is well.",
    "[THINK]Let me see.[/THINK]All is well.",
    "◁think▷Let me see.◁/think▷All is well.",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>All is well.",
  ])
    expect.soft((await run(says(text))).delivery.content.body).toBe("All is well.");
});

test("an answer that only quotes such marks, or shows data, is delivered as it is", async () => {
  const run = await start();
  for (const text of [
    "The parser drops `</think>` and `<tool_call>`.",
    "3 requests failed: the parser choked on </think> in the body.",
    "Reasoning goes between <think> and </think> in this template.",
    '{"finding": "A stray </think> is in the log."}',
    '{"name": "deploy", "parameters": {"env": "prod"}, "status": "done"}',
    'The log has:\n```json\n{"name": "status", "arguments": {}}\n```\nThat is the cause.',
  ])
    expect.soft((await run(says(text))).delivery?.content.body).toBe(text);
});

const WRITTEN = '{"name":"status","arguments":{"path":"/"}}';

test("a model that writes a tool call as text is told to call the tool, and goes on", async () => {
  const run = await start();
  for (const text of [
    WRITTEN,
    `<tool_call>\n${WRITTEN}\n</tool_call>`,
    `\`\`\`json\n${WRITTEN}\n\`\`\``,
    `Let me look. {"name": "status", "parameters": {}}`,
    `${WRITTEN}\nI will report once I have it.`,
    `\`\`\`xml\n<tool_call>${WRITTEN}</tool_call>\n\`\`\``,
    `<tools>${WRITTEN}</tools>`,
    '[status(path="/")]',
    "```tool_code\nstatus()\n```",
    '{"name": "status"}',
    "attach_file",
    `[TOOL_CALLS]status[ARGS]{}`,
    "<function=status><parameter=path>/</parameter></function>",
  ])
    expect
      .soft((await run(says(text), callsTool("status"), says("Green."))).delivery.content.body)
      .toBe("Green.");
});

test("a model that only ever writes its tool calls as text fails the run", async () => {
  const run = await (await start())(says(WRITTEN));
  expect(run).toMatchObject({ status: "failed", error: expect.stringContaining("tool call as text") });
  expect(run.delivery).toBeUndefined();
});
