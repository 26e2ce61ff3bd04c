import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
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
