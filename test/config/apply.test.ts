import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { watchbill } from "../support/binary.ts";
import { dumpDatabase } from "../support/database.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";

const script = () => says("Done.");
const summary = (changes) =>
  changes.map(({ action, kind, name, keys }) => `${action} ${kind} ${name} ${keys}`.trim());

test("the file owns what it declares: it is changed, retired with its history, and brought back", async () => {
  const ship = await startWatchbill({ config: { robots: { a: simpleRobot(), b: simpleRobot() } }, script });
  await ship.ok("POST", "/v1/robots", { member_id: "mine", display_name: "Made over the API" });
  await ship.run("b");

  const changed = { robots: { a: simpleRobot({ quota: { max: 1 } }) } };
  ship.write(changed);
  const preview = (await ship.ok("POST", "/v1/config/apply", { dry_run: true })).changes;
  expect(summary(preview)).toEqual(["updated robot a quota", "retired robot b"]);
  expect(await ship.apply(changed)).toEqual(preview);
  expect((await ship.get("/v1/robots")).data.map(({ member_id }) => member_id).sort()).toEqual(["a", "mine"]);
  expect((await ship.request("PUT", "/v1/robots/a", { bio: "Edited" })).status).toBe(409);
  expect((await ship.request("DELETE", "/v1/robots/a")).status).toBe(409);

  await ship.apply({ robots: { b: simpleRobot() } });
  await ship.run("b");
  expect(await ship.executions("b")).toHaveLength(2);
  expect(ship.receiver.results()).toHaveLength(2);
});

test("a clash with a robot made over the API undoes the whole apply", async () => {
  const ship = await startWatchbill({ script });
  await ship.ok("POST", "/v1/robots", { member_id: "mine", display_name: "Mine" });
  await expect(ship.apply({ agents: { extra: {} }, robots: { mine: simpleRobot() } })).rejects.toThrow(
    "made over the API",
  );
  expect(await ship.sql("select name from agents")).toEqual([{ name: "scout" }]);
});

test.each([
  ["empty", () => ""],
  ["cut in half between robots", (text) => text.slice(0, text.indexOf("  r9:"))],
  [
    "cut inside its last but one robot",
    (text) => text.slice(0, text.indexOf("    clock", text.indexOf("  r15:"))),
  ],
  ["given an unknown key", (text) => `${text}robtos: {}\n`],
])(
  "a file that is %s is refused, on reload and at a restart, and all schedules keep firing",
  async (_, damage) => {
    const robots = Object.fromEntries(
      Array.from({ length: 17 }, (_, at) => [`r${at}`, simpleRobot({ clock: { cron: "0 9 * * *" } })]),
    );
    const first = await startWatchbill({ config: { robots }, script });
    const before = await first.get("/v1/robots");
    const damaged = damage(readFileSync(first.configPath, "utf8"));
    await expect(first.apply(damaged)).rejects.toThrow(/400 .*watchbill\.yaml:\d+: /);

    const ship = await first.restart();
    expect(ship.server.configFault.message).toContain("watchbill.yaml");
    expect(await ship.get("/v1/robots")).toEqual(before);
    expect(readFileSync(ship.configPath, "utf8")).toBe(damaged);
    await ship.setTime("2027-01-11T09:00:00Z");
    await ship.settle();
    expect(ship.receiver.results()).toHaveLength(17);
  },
);

test("secrets are stored as references or encrypted, and a changed .env takes effect on apply", async () => {
  const config = {
    tools: { http: { api: { base_url: "http://127.0.0.1/CANARY-0" } } },
    robots: { bot: simpleRobot() },
  };
  const ship = await startWatchbill({ config, script, modelSettings: { api_key: "${MODEL_KEY:-}" } });
  for (const key of ["CANARY-1", "CANARY-2"]) {
    writeFileSync(join(ship.folder, ".env"), `MODEL_KEY=${key}`);
    await ship.apply(config);
    await ship.run("bot");
    expect(ship.model.calls.at(-1).request.headers.authorization).toBe(`Bearer ${key}`);
  }
  const stored = await dumpDatabase(ship.databaseUrl);
  expect(stored).toContain("${MODEL_KEY:-}");
  expect(stored).not.toMatch(/CANARY|whsec_/);

  expect(readFileSync(ship.configPath, "utf8")).toContain("${MODEL_KEY:-}");
  const exported = (await watchbill(ship, "check", "--json")).stdout;
  expect(JSON.parse(exported)).toBeTypeOf("object");
  await watchbill(ship, "backup", "one.backup");
  const backup = gunzipSync(readFileSync(join(ship.folder, "one.backup")));
  const kept = readdirSync(ship.dataDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
  expect([exported, backup, ...kept].join()).not.toMatch(/CANARY-[12]/);
});

test("stored secrets open only with the WATCHBILL_SECRET_KEY that locked them", async () => {
  const env = { WATCHBILL_SECRET_KEY: "one" };
  const ship = await startWatchbill({ config: { robots: { bot: simpleRobot() } }, script, env });
  await ship.run("bot");
  expect(ship.receiver.results()).toEqual(["Done."]);
  ship.env.WATCHBILL_SECRET_KEY = "another";
  await expect(ship.restart()).rejects.toThrow("Set WATCHBILL_SECRET_KEY");
});

test("a token alone cannot make the server read another file", async () => {
  const ship = await startWatchbill();
  writeFileSync(join(ship.folder, "other.yaml"), "{}");
  expect(
    (await ship.request("POST", "/v1/config/apply", { path: join(ship.folder, "other.yaml") })).status,
  ).toBe(403);
});
