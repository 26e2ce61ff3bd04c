import { expect, test } from "vitest";
import { apiOf } from "../support/api.ts";
import { startHttp } from "../support/http.ts";
import { testMcpServer } from "../support/mcp.ts";
import { callsTool, says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const asked = (api) => until(async () => (await api.get("/v1/approvals?status=pending")).data[0]);

async function member(ship, user) {
  const { token } = await ship.ok("POST", "/v1/tokens", { user, workspace: "default", role: "member" });
  return apiOf(ship.url, ship, token);
}

const membersRobot = (robot_config) => ({
  member_id: "mine",
  display_name: "Mine",
  robot_config: {
    plan: [{ executor_type: "assistant", executor_id: "scout", description: "Pull." }],
    ...robot_config,
  },
});

/** A member's own robot, whose run waits to pull a gated lever. */
async function membersRun(lever = {}) {
  const site = await startHttp();
  const ship = await startWatchbill({
    config: {
      tools: { http: { lever: { base_url: site.url, approve: true, ...lever } } },
      agents: { scout: { tools: ["lever"] } },
    },
    script: [callsTool("lever"), says("Done.")],
  });
  const mallory = await member(ship, "mallory");
  await mallory.ok("POST", "/v1/robots", membersRobot());
  const id = await mallory.trigger("mine");
  const approval = await asked(mallory);
  const decide = async (api, verb) =>
    (await api.request("POST", `/v1/approvals/${approval.id}/${verb}`, {})).status;
  return { ship, site, mallory, id, decide };
}

test("a member cannot approve a gated call of their own robot, and an admin can", async () => {
  const { ship, site, mallory, id, decide } = await membersRun();
  expect(await decide(mallory, "approve")).toBe(403);
  expect(site.requests).toEqual([]);
  expect(await decide(ship, "approve")).toBe(200);
  await ship.ended(id);
  expect(site.requests).toHaveLength(1);
});

test("a tool's approvers decide its calls, whoever owns the robot", async () => {
  const { ship, decide } = await membersRun({ approvers: ["olga"] });
  expect(await decide(await member(ship, "other"), "deny")).toBe(403);
  expect(await decide(await member(ship, "olga"), "approve")).toBe(200);
});

test("a robot's owner may refuse its call", async () => {
  const { mallory, decide } = await membersRun();
  expect(await decide(mallory, "deny")).toBe(200);
});

test("only an admin can add someone to approvals.by", async () => {
  const ship = await startWatchbill({ script: [] });
  const mallory = await member(ship, "mallory");
  const by = (...ids) => ({ approvals: { by: ids } });
  expect((await mallory.request("POST", "/v1/robots", membersRobot(by("42")))).status).toBe(403);
  await mallory.ok("POST", "/v1/robots", membersRobot());
  await ship.ok("PUT", "/v1/robots/mine", { robot_config: by("7") });
  expect((await mallory.request("PUT", "/v1/robots/mine", { robot_config: by("7", "42") })).status).toBe(403);
  await mallory.ok("PUT", "/v1/robots/mine", { bio: "Mine alone.", robot_config: by("7") });
});

const DROP = [callsTool("ops__add_one"), callsTool("ops__drop_all"), says("Done.")];
const PLANNED = [
  says("Goal."),
  says({ tasks: [{ executor_type: "mcp", executor_id: "ops.drop_all", description: "Drop." }] }),
];

async function destroying({ tools = ["ops.*"], approve, robot, script = DROP }) {
  const mcp = testMcpServer({ approve });
  const ship = await startWatchbill({
    config: {
      tools: { mcp: { ops: mcp.settings } },
      agents: { scout: { tools } },
      robots: { bot: simpleRobot(robot) },
    },
    script,
  });
  const id = await ship.trigger("bot");
  const status = await until(async () => {
    const run = await ship.execution(id);
    return (run.end_time || run.status === "waiting") && run.status;
  });
  return { status, dropped: mcp.calls().includes("drop_all") };
}

test.each([
  ["an agent's wildcard", {}],
  ["a wildcard, though approve lists other tools", { approve: ["exit"] }],
  [
    "a plan that the robot made itself",
    { robot: { plan: undefined, mcp_servers: ["ops"] }, script: PLANNED },
  ],
])("a destructive tool waits for a yes if it came in by %s", async (_, given) => {
  expect(await destroying(given)).toEqual({ status: "waiting", dropped: false });
});

test.each([
  ["an agent names it", { tools: ["ops.*", "ops.drop_all"] }],
  ["a fixed plan names it", { robot: { plan: [{ mcp: "ops.drop_all", description: "Drop." }] } }],
  ["its server has approve: false", { approve: false }],
])("a destructive tool runs unasked if %s", async (_, given) => {
  expect(await destroying(given)).toEqual({ status: "completed", dropped: true });
});
