import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { clusterAccount } from "../../src/db/embedded/account.ts";
import { embeddedFolder } from "../../src/db/embedded/binaries.ts";
import { openCluster } from "../../src/db/embedded/cluster.ts";
import { JOB_TABLES } from "../../src/db/jobs/queue.ts";
import { serveBinary, watchbill } from "../support/binary.ts";
import { createDatabase, query } from "../support/database.ts";
import { PNG } from "../support/files.ts";
import { callsTool, says } from "../support/model.ts";
import { createProject, SECRET_KEY, simpleRobot, tempFolder } from "../support/project.ts";
import { startWatchbill } from "../support/ship.ts";
import { never, until } from "../support/until.ts";

const config = { robots: { bot: simpleRobot() } };
const AWKWARD = "Tab\t, line\n\\.\nand \\N 😀";

test("a backup of a running private database restores into an external one, where its work goes on", async () => {
  const project = await createProject({
    config,
    database: "private",
    script: [says(AWKWARD), callsTool("none"), never, says("Resumed.")],
  });
  const server = await serveBinary(project);
  const done = await server.run("bot", { attachments: [{ name: "a.png", base64: PNG.toString("base64") }] });
  const unfinished = await server.trigger("bot");
  await until(() => project.model.calls.length === 3);
  expect((await watchbill(project, "backup", "one.backup")).code).toBe(0);
  expect(statSync(join(project.folder, "one.backup")).mode & 0o777).toBe(0o600);
  expect((await watchbill(project, "backup", "one.backup")).stderr).toContain("exists already");
  expect((await watchbill(project, "restore", "one.backup")).stderr).toContain("not empty");
  await server.signal("SIGKILL");
  await watchbill(project, "status");

  const databaseUrl = await createDatabase("template0");
  const moved = {
    ...project,
    databaseUrl,
    dataDir: tempFolder(),
    env: { ...project.env, DATABASE_URL: databaseUrl, WATCHBILL_SECRET_KEY: SECRET_KEY },
  };
  const keyFile = join(project.dataDir, "secret.key");
  expect((await watchbill(moved, "restore", "one.backup", "--key-file", keyFile)).code).toBe(0);
  await watchbill(moved, "resume", "--restored");
  // With no usable config, the channel and its secret can come only from the backup.
  writeFileSync(project.configPath, "");
  const restored = await serveBinary(moved);
  expect(await restored.execution(done.id)).toEqual(done);
  expect(await restored.download(`/v1/executions/${done.id}/files/a.png`)).toEqual(PNG);
  expect((await restored.ended(unfinished)).status).toBe("completed");
  await restored.sent();
  expect(project.receiver.results()).toEqual([AWKWARD, "Resumed."]);
  expect(project.model.calls).toHaveLength(4);
});

test("it restores every row into a private database of the bundled major, and a damaged one restores nothing", async () => {
  const ship = await startWatchbill({ config, script: [says(AWKWARD)] });
  await ship.run("bot");
  await ship.stop();
  await watchbill(ship, "backup", "whole.backup");
  const whole = readFileSync(join(ship.folder, "whole.backup"));
  writeFileSync(join(ship.folder, "cut.backup"), whole.subarray(0, -4));
  const text = gunzipSync(whole).toString();
  writeFileSync(join(ship.folder, "bad-row.backup"), gzipSync(text.replace("\n", "\nnot a row\n")));
  writeFileSync(join(ship.folder, "bad-header.backup"), gzipSync(text.replace("}\n", "\n")));

  const target = { folder: ship.folder, dataDir: tempFolder(), env: { WATCHBILL_SECRET_KEY: SECRET_KEY } };
  const binaries = await embeddedFolder(clusterAccount());
  await (await openCluster(target.dataDir, binaries)).leave();
  for (const file of ["cut.backup", "bad-row.backup", "bad-header.backup", "watchbill.yaml"]) {
    expect(await watchbill(target, "restore", file)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("not a whole Watchbill backup"),
    });
  }
  expect((await watchbill(target, "restore", "missing")).stderr).toMatch(
    /^Cannot read missing.*Check the path/,
  );

  const full = await createDatabase("template0");
  await query(
    full,
    `create function no_room() returns event_trigger language plpgsql as $$
       begin if current_query() like 'alter table % drop constraint%' then raise disk_full; end if; end $$;
     create event trigger no_room on ddl_command_start execute function no_room()`,
  );
  expect(
    (await watchbill({ ...target, env: { ...target.env, DATABASE_URL: full } }, "restore", "whole.backup"))
      .stderr,
  ).toMatch(/^The database could not take the backup \(disk_full\)\. Nothing was restored/);
  expect(await query(full, "select from pg_tables where schemaname = 'public'")).toEqual([]);

  expect((await watchbill(target, "restore", "whole.backup")).code).toBe(0);
  expect(existsSync(join(target.dataDir, "postgres/postmaster.pid"))).toBe(false);

  const cluster = await openCluster(target.dataDir, binaries);
  const tables = await query(
    ship.databaseUrl,
    `select relname as tablename from pg_class
     where relnamespace = 'public'::regnamespace and relkind = 'r' and not relispartition and relname != all($1)`,
    // Jobs are made anew from the rows that they advance.
    [["migrations", ...JOB_TABLES.names]],
  );
  const everything = `${tables.map(({ tablename }) => `select to_jsonb(t)::text as row from ${tablename} t`).join(" union all ")} order by 1`;
  const copied = await query(cluster.url, everything).finally(cluster.leave);
  expect(copied.length).toBeGreaterThan(30);
  expect(copied).toEqual(await query(ship.databaseUrl, everything));
});
