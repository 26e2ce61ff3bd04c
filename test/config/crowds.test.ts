import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { loadConfigAside } from "../../src/config/load-aside.ts";
import { redact } from "../../src/lib/redaction.ts";
import { query } from "../support/database.ts";
import { createProject, simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const ROBOTS = 300;

test("a large file is applied whole, with its secrets masked, its faults placed and its chats shared", async () => {
  const ship = await startWatchbill({ script: [] });
  const secret = "a-secret-that-only-the-worker-has-read";
  const channels = {
    chat: { platform: "telegram", bot_token: "1:token", base_url: ship.receiver.url },
  };
  const robot = simpleRobot({
    clock: { cron: "0 0 29 2 *" },
    deliver: [{ channel: "hook" }, { channel: "chat", to: "-100" }],
  });
  const robots = Object.fromEntries(Array.from({ length: ROBOTS }, (_, at) => [`r${at}`, robot]));
  const tools = { http: { api: { base_url: ship.receiver.url, headers: { authorization: secret } } } };

  const changes = await ship.apply({ channels, tools, robots });
  expect(changes.filter(({ kind, action }) => kind === "robot" && action === "created")).toHaveLength(ROBOTS);
  expect(redact(`It is ${secret}.`)).toBe("It is [redacted].");
  const made = `select channel, count(*)::int as robots, count(distinct conversation_key)::int as places
    from subscriptions join schedules using (robot_id) group by channel order by channel`;
  expect(await query(ship.databaseUrl, made)).toEqual([
    { channel: "chat", robots: ROBOTS, places: 1 },
    { channel: "hook", robots: ROBOTS, places: ROBOTS },
  ]);
  expect(await ship.apply({ channels, tools, robots })).toEqual([]);
  await expect(ship.apply({ channels, tools, robots: { ...robots, last: { plam: [] } } })).rejects.toThrow(
    /watchbill.yaml:\d{4}: robots.last.plam: Unknown key/,
  );
});

test("a file that is loaded aside is the same as one that is loaded in place", async () => {
  const robots = Object.fromEntries(Array.from({ length: 23 }, (_, at) => [`r${23 - at}`, simpleRobot()]));
  const { configPath, env } = await createProject({ database: "private", config: { robots } });
  appendFileSync(configPath, "# Padding.\n".repeat(5000));
  expect(JSON.stringify(await loadConfigAside(configPath, env))).toBe(
    JSON.stringify(loadConfig(configPath, env)),
  );
});

test("a start with 700 channels does not read them all for each one", async () => {
  const names = Array.from({ length: 700 }, (_, at) => `c${at}`);
  const channels = Object.fromEntries(
    names.map((name) => [name, { platform: "webhook", base_url: `http://127.0.0.1:1/${name}` }]),
  );
  const deliver = names.map((channel) => ({ channel }));
  const ship = await startWatchbill({
    script: [],
    config: { channels, robots: { bot: simpleRobot({ deliver }) } },
  });
  await ship.stop();
  // A connection reports what it has read when it closes.
  const open = "select from pg_stat_activity where datname = current_database() and pid != pg_backend_pid()";
  await until(async () => (await ship.sql(open)).length === 0);
  const [{ rows }] = await ship.sql(
    "select (seq_tup_read + idx_tup_fetch)::int as rows from pg_stat_user_tables where relname = 'channels'",
  );
  expect(rows).toBeGreaterThan(names.length);
  expect(rows).toBeLessThan(20 * names.length);
  expect(await ship.sql("select from subscriptions")).toHaveLength(names.length);
});
