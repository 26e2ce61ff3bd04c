import { join } from "node:path";
import { expect, test } from "vitest";
import { createPool } from "../../src/db/pool.ts";
import { openSignals } from "../../src/db/signals.ts";
import { createLog } from "../../src/lib/log.ts";
import { watchbill } from "../support/binary.ts";
import { createDatabase, ordinaryRole, query } from "../support/database.ts";
import { says } from "../support/model.ts";
import { simpleRobot } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { until } from "../support/until.ts";

const nameOf = (url) => /\/(\w+)\?/.exec(url)[1];
const inSchema = (url, schema) => `${url}&options=${encodeURIComponent(`-csearch_path=${schema}`)}`;

const start = (database, text = "Fine.", robot = simpleRobot()) =>
  startWatchbill({ database, config: { robots: { bot: robot } }, script: () => says(text) });

test("no setting of the database changes what Watchbill does", async () => {
  const url = await createDatabase();
  for (const setting of [
    "datestyle = 'SQL, DMY'",
    "timezone = 'Asia/Kathmandu'",
    "intervalstyle = iso_8601",
    "bytea_output = escape",
    "default_transaction_isolation = serializable",
    "standard_conforming_strings = off",
    "array_nulls = off",
    "lock_timeout = 1",
    "idle_session_timeout = 500",
    "synchronous_commit = off",
  ])
    await query(url, `alter database ${nameOf(url)} set ${setting}`);
  const ship = await start(url, "Fine.", simpleRobot({ autonomous_mode: true, clock: { times: ["09:00"] } }));
  await ship.setTime("2027-01-11T09:00:00Z");
  await Promise.all([ship.run("bot"), ship.run("bot"), ship.run("bot")]);
  await until(() => ship.receiver.results().length === 4);
  expect(await ship.receipts("bot")).toContainEqual(
    expect.objectContaining({ due_at: "2027-01-11T09:00:00.000Z", outcome: "ran" }),
  );
  const pool = createPool(url, 1);
  const { rows } = await pool.query("show synchronous_commit").finally(() => pool.end());
  expect(rows).toEqual([{ synchronous_commit: "on" }]);
});

test("two installs in one database, each with a role that owns only its schema, keep to their own", async () => {
  const url = await createDatabase("template0");
  const urls = [];
  for (const schema of ["one", '"Two"']) {
    const own = await ordinaryRole(url);
    await query(url, `create schema ${schema} authorization ${own.role}`);
    urls.push(inSchema(own.url, `${schema},public`));
  }
  const [one, two] = [await start(urls[0], "From one."), await start(urls[1], "From two.")];
  const overheard = [];
  two.server.engine.signals.on("news", (detail) => overheard.push(detail));
  const peer = await openSignals(urls[1], createLog("silent"));
  one.server.engine.signals.send("news", "one's");

  await Promise.all([one, two, one, two].map((ship) => ship.run("bot")));
  peer.send("news", "two's");
  await peer.close();
  await until(() => overheard.length > 0);
  expect(overheard).toEqual(["two's"]);
  expect([one, two].map(({ model }) => model.calls.length)).toEqual([2, 2]);
  expect(await query(url, "select distinct schemaname from pg_stat_user_tables order by 1")).toEqual([
    { schemaname: "Two" },
    { schemaname: "one" },
  ]);
  expect(await watchbill(two, "backup", join(two.folder, "two.backup"))).toMatchObject({ code: 0 });
  const env = { ...two.env, DATABASE_URL: inSchema(url, "absent") };
  const { stderr } = await watchbill({ ...two, env }, "restore", join(two.folder, "two.backup"));
  expect(stderr).toContain("The search_path (absent) names no schema");
});

test("what stands in the way is named, and nothing is changed", async () => {
  const url = await createDatabase("template0");
  const stranger = await ordinaryRole(url);
  const refusal = (database) => start(database).catch(({ message }) => message);
  expect(await refusal(stranger.url)).toContain(
    `The role ${stranger.role} may not create tables in the schema "public". Give Watchbill a schema of its own`,
  );
  expect(await refusal(inSchema(url, "absent"))).toContain("The search_path (absent) names no schema");
  expect(await refusal(url.replace(nameOf(url), "absent"))).toContain("Create that database");

  await query(url, "create table migrations (name text); create table job (title text)");
  expect(await refusal(url)).toContain("names that Watchbill needs: migrations, job.");
  expect(await query(url, "select from pg_stat_user_tables")).toHaveLength(2);

  await query(url, `alter database ${nameOf(url)} set default_transaction_read_only = on`);
  expect(await refusal(url)).toContain("Point DATABASE_URL at the primary");
});

test.each(["pa#CANARY", "12#CANARY", "pa/CANARY", "pa?CANARY", "p@a#CANARY"])(
  "the password %s gets the advice to percent-encode it, and is not shown",
  async (password) => {
    const message = await start(`postgres://app:${password}@127.0.0.1:1/app`).catch(({ message }) => message);
    expect(message).toContain("Percent-encode it: write # as %23");
    expect(message).not.toContain("CANARY");
  },
);
