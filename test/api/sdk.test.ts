import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createClient } from "watchbill/sdk";
import { sdkSource } from "../../scripts/sdk-source.ts";
import { createApp } from "../../src/api/app.ts";
import { describeApi, operationsOf } from "../../src/api/openapi/document.ts";
import { watchbill } from "../support/binary.ts";
import { callsTool, says } from "../support/model.ts";
import { createProject, simpleRobot, TOKEN } from "../support/project.ts";
import { refusal } from "../support/sdk.ts";
import { startWatchbill } from "../support/ship.ts";

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("the SDK has every route: if this fails, run `npm run sdk`", () => {
  expect(read("src/sdk/generated.ts")).toBe(sdkSource());
});

test("every route of the API is in the document, once, with a name and a summary", () => {
  const app = createApp({ engine: {} });
  const operations = operationsOf(describeApi(app));
  expect(
    operations.filter(({ operationId = "", summary }) => !/^[a-z]\w+$/.test(operationId) || !summary),
  ).toEqual([]);
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  const described = operations.map(({ method, path }) => `${method} ${path.replace(/\{(\w+)\}/g, ":$1")}`);
  const served = app.routes
    .filter(({ method, path }) => method !== "ALL" && /^\/(?:v1|api)\/(?!agent\/robots)/.test(path))
    .map(({ method, path }) => `${method} ${path}`);
  expect(served.filter((route) => !described.includes(route))).toEqual([]);
});

test("the built SDK loads no server code and nothing of Node's", () => {
  const reached = new Set(["dist/sdk/index.js"]);
  for (const file of reached) {
    for (const [, name] of file.startsWith("dist/") ? read(file).matchAll(/from "([^"]+)"/g) : [])
      reached.add(name.startsWith(".") ? join(dirname(file), name) : name);
  }
  const outside = [...reached].filter((file) => !file.startsWith("dist/sdk/"));
  expect(outside.sort()).toEqual(["dist/lib/json.js", "eventsource-parser", "lossless-json"]);
});

test("the package's SDK manages a robot, and the reference page needs no other host", async () => {
  const ship = await startWatchbill();
  const api = createClient({ url: `${ship.url}/`, token: TOKEN });
  const { member_id } = await api.create({
    member_id: "哨兵",
    display_name: "A",
    robot_config: { quota: { max: 3 } },
  });
  expect((await api.update(member_id, { robot_config: { quota: { queue: 1 } } })).robot_config).toEqual({
    quota: { max: 3, queue: 1 },
  });
  expect(await refusal(api.update(member_id, { robot_config: { quota: { max: 0 } } }))).toMatch(
    /^400 robot_config\.quota\.max/,
  );
  expect(await refusal(api.cancelExecution(member_id, ".."))).toMatch(/^400 exec_id/);
  expect(await api.delete(member_id)).toEqual({ member_id, deleted: true });
  await expect(api.get(member_id)).rejects.toMatchObject({
    name: "WatchbillError",
    status: 404,
    code: "invalid_request",
  });

  const page = await (await fetch(`${ship.url}/docs`)).text();
  expect(page).toContain("/v1/robots/{id}/intervene");
  expect(page).not.toMatch(/<script|(?:src|href)="(?:https?:)?\/\//);
  await ship.stop();
  await expect(api.list()).rejects.toMatchObject({ status: 0, code: "unreachable" });
});

test("with no server, `run` shows a question and `reply` finishes the run", async () => {
  const project = await createProject({
    config: { robots: { bot: simpleRobot() } },
    script: [
      callsTool("ask_person", { question: "Which port?" }),
      ({ results }) => says(`Nine in ${results[0]}.`),
    ],
  });
  const asked = await watchbill(project, "run", "bot");
  expect(asked).toMatchObject({ code: 1, stderr: expect.stringContaining("? Which port?") });
  const [, id] = /watchbill reply (\S+)/.exec(asked.stderr);
  expect(await watchbill(project, "reply", id, "Oslo")).toMatchObject({ code: 0, stdout: "Nine in Oslo.\n" });
});
