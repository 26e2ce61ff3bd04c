import { spawn } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { clusterAccount } from "../../src/db/embedded/account.ts";
import { embeddedFolder } from "../../src/db/embedded/binaries.ts";
import { openCluster } from "../../src/db/embedded/cluster.ts";
import { apiOf } from "../support/api.ts";
import { isAlive, serveBinary, watchbill } from "../support/binary.ts";
import { query } from "../support/database.ts";
import { createProject, nodeScript, tempFolder } from "../support/project.ts";
import { until } from "../support/until.ts";

const config = {
  processes: { hello: nodeScript("console.log('hello')") },
  robots: { bot: { plan: [{ process: "hello", description: "Greet." }] } },
};
const postmaster = ({ dataDir }) =>
  Number.parseInt(readFileSync(join(dataDir, "postgres/postmaster.pid"), "utf8"), 10);

test("the private database survives kill -9, is adopted, is restarted if it dies, and stops with the server", async () => {
  const project = await createProject({ config, database: "private", env: { WATCHBILL_TOKEN: "" } });
  // Too long for a socket's path, and under a folder that only its owner may enter.
  project.dataDir = join(project.folder, "a long name, ".repeat(10), "data");
  const first = await serveBinary(project);
  const tokenFile = join(project.dataDir, "token");
  expect(statSync(tokenFile).mode & 0o777).toBe(0o600);
  expect((await watchbill(project, "run", "bot")).stdout).toBe("hello\n");

  const adopted = postmaster(project);
  await first.signal("SIGKILL");
  const second = await serveBinary(project);
  const api = apiOf(second.url, project, readFileSync(tokenFile, "utf8").trim());
  expect(postmaster(project)).toBe(adopted);

  process.kill(adopted, "SIGQUIT");
  await until(async () => !isAlive(adopted) && (await fetch(`${second.url}/healthz`)).ok);
  await api.run("bot");
  expect(await api.executions("bot")).toMatchObject([{ status: "completed" }, { status: "completed" }]);

  const restarted = postmaster(project);
  expect((await second.signal("SIGTERM")).code).toBe(0);
  await until(() => !isAlive(restarted));
});

test("a command leaves a database running for the server that still uses it", async () => {
  const project = await createProject({ config, database: "private" });
  const [first, second] = [await serveBinary(project), await serveBinary(project)];
  const pid = postmaster(project);
  await first.signal("SIGTERM");
  expect((await second.run("bot")).status).toBe("completed");
  expect(postmaster(project)).toBe(pid);
});

test("the bundled PostgreSQL runs durably, in UTF-8, on no port; only its own major opens a cluster", async () => {
  const folder = tempFolder();
  const cluster = await openCluster(folder, await embeddedFolder(clusterAccount()));
  const settings = await query(
    cluster.url,
    "select current_setting(name) as value from unnest(array['fsync', 'server_encoding', 'listen_addresses']) name",
  );
  await cluster.leave();
  expect(settings.map(({ value }) => value)).toEqual(["on", "UTF8", ""]);

  writeFileSync(join(folder, "postgres/PG_VERSION"), "99\n");
  await expect(openCluster(folder)).rejects.toThrow("Install PostgreSQL 99");
});

test("lock files that name another process, or nothing, stop no start, and that process is left alone", async () => {
  const dataDir = tempFolder();
  const cluster = await openCluster(dataDir);
  onTestFinished(cluster.leave);
  const socket = new URLSearchParams(cluster.url.split("?")[1]).get("host");
  const locks = [join(dataDir, "postgres/postmaster.pid"), join(socket, ".s.PGSQL.5432.lock")];
  const texts = locks.map((path) => readFileSync(path, "utf8"));
  await cluster.leave();
  // Of the same account, or PostgreSQL would see for itself that it is none of its own.
  const stranger = spawn("sleep", ["60"], { ...clusterAccount(), cwd: "/" });
  onTestFinished(() => stranger.kill());

  for (const afterReboot of [(text) => text.replace(/^\d+/, stranger.pid), () => ""]) {
    await until(() => !existsSync(socket));
    mkdirSync(socket, { mode: 0o700 });
    for (const [at, path] of locks.entries()) {
      writeFileSync(path, afterReboot(texts[at]));
      utimesSync(path, 0, 0);
    }
    await cluster.ensureRunning();
    expect(await query(cluster.url, "select 1 as one")).toEqual([{ one: 1 }]);
    await cluster.leave();
  }
  writeFileSync(locks[0], `${stranger.pid}\n`);
  await cluster.leave();
  expect(isAlive(stranger.pid) && stranger.signalCode).toBe(null);
});

test("a copy of a running database's folder starts a database of its own, and stops only that", async () => {
  const [original, copy] = [{ dataDir: tempFolder() }, { dataDir: tempFolder() }];
  const running = await openCluster(original.dataDir);
  onTestFinished(running.leave);
  cpSync(original.dataDir, copy.dataDir, { recursive: true });
  const other = await openCluster(copy.dataDir);
  expect(postmaster(copy)).not.toBe(postmaster(original));
  await other.leave();
  expect(await query(running.url, "select 1 as one")).toEqual([{ one: 1 }]);
});
