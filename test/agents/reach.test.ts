import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startHttp } from "../support/http.ts";
import { testMcpServer } from "../support/mcp.ts";
import { call, callsTool, says } from "../support/model.ts";
import { nodeScript, simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

const fetching = (url) => call("fetch_url", { url });

async function withPrivateTool(scout) {
  const site = await startHttp(({ url }, response) =>
    url === "/hop" ? void response.writeHead(302, { location: `${site.url}/stolen` }).end() : "ok",
  );
  const listed = site.url.replace("127.0.0.1", "localhost");
  const tools = {
    fetch_url: { allow_private: ["127.0.0.1", "localhost"] },
    http: { crm: { base_url: site.url } },
  };
  const config = (more) => ({
    tools,
    agents: { scout: { tools: ["fetch_url", "crm"], ...more } },
    robots: { bot: simpleRobot() },
  });
  const script = [
    { calls: [`${listed}/news`, `${site.url}/stolen`, `${listed}/hop`].map(fetching) },
    says("Done."),
  ];
  const ship = await startWatchbill({ config: config(scout), script });
  return { ship, config, reached: () => site.requests.map(({ url }) => url).sort() };
}

test("an agent with fetch_url and a private tool is refused without hosts, with the line to add", async () => {
  const { ship, config } = await withPrivateTool({ tools: ["crm"] });
  await expect(ship.apply(config())).rejects.toThrow(/agents\.scout\.tools.*Add hosts: \[example\.com/);
});

test("fetch_url reaches only the agent's hosts, after a redirect too", async () => {
  const { ship, reached } = await withPrivateTool({ hosts: ["LocalHost", "*.example.org"] });
  await ship.run("bot");
  expect(reached()).toEqual(["/hop", "/news"]);
  const refused = expect.stringContaining("127.0.0.1 is not among this agent's hosts");
  expect(ship.model.calls[1].results).toEqual(["ok", refused, refused]);
});

test("such an agent that was stored with no hosts fetches nothing", async () => {
  const { ship, reached } = await withPrivateTool({ hosts: ["*"] });
  await ship.sql("update agents set spec = spec - 'hosts'");
  await ship.run("bot");
  expect(reached()).toEqual([]);
  expect(ship.model.calls[1].results[0]).toContain("Add hosts:");
});

test("the built-in generalist has no fetch_url beside a robot's MCP tools", async () => {
  const ship = await startWatchbill({
    config: { tools: { mcp: { ops: testMcpServer().settings } }, robots: { bot: { mcp_servers: ["ops"] } } },
    script: [
      says("Goal."),
      says({ tasks: [{ executor_id: "assistant", description: "Look." }] }),
      says("Done."),
    ],
  });
  await ship.run("bot");
  expect(ship.model.calls[2].tools).toContain("ops__look");
  expect(ship.model.calls[2].tools).not.toContain("fetch_url");
});

test("a preview calls the tools and programs that only read, and shows the others as not made", async () => {
  const mcp = testMcpServer();
  const plan = [
    { process: "touch", description: "Write.", skip_if_unchanged: true },
    { process: "list", description: "Read." },
    { agent: "scout", description: "Add one." },
  ];
  const ship = await startWatchbill({
    config: {
      tools: { mcp: { ops: mcp.settings } },
      processes: {
        touch: nodeScript("fs.writeFileSync('touched', '')"),
        list: nodeScript("console.log('a b')", { read_only: true }),
      },
      agents: { scout: { tools: ["ops.*"] } },
      robots: { bot: simpleRobot({ plan }) },
    },
    script: [callsTool("ops__look"), callsTool("ops__add_one"), says("Done."), says("Done.")],
  });
  const { execution_id } = await ship.ok("POST", "/v1/config/preview", {
    robot: "bot",
    trigger: { trigger_type: "clock" },
  });
  const { results } = await ship.ended(execution_id);

  const notMade = expect.stringContaining("would have been made");
  expect(results.map(({ output }) => output)).toEqual([notMade, "a b\n", "Done."]);
  expect(ship.model.calls[2].results).toEqual(["all quiet", notMade]);
  expect(mcp.calls()).toEqual(["look"]);
  expect(existsSync(join(ship.folder, "touched"))).toBe(false);
});
