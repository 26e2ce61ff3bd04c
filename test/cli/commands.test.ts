import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serveBinary, watchbill } from "../support/binary.ts";
import { createDatabase, query } from "../support/database.ts";
import { startHttp } from "../support/http.ts";
import { callsTool, failsWith, says } from "../support/model.ts";
import { createProject, simpleRobot } from "../support/project.ts";

test("init writes a starter that checks and runs, and never overwrites", async () => {
  const project = await createProject();
  expect(await watchbill(project, "init")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("exists already"),
  });
  rmSync(project.configPath);
  expect((await watchbill(project, "init")).code).toBe(0);
  expect(await watchbill(project, "check")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("2 robots"),
  });
  expect(await watchbill(project, "run", "disk-space")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("GB free"),
  });
  expect(await watchbill(project, "run", "node-releases")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("[Dry run]"),
  });
  expect((await watchbill(project, "status")).stdout).toContain("completed (dry run)");
});

test("run, with no server, shows progress, prints the result, delivers it and fires no clock", async () => {
  const site = await startHttp(() => "green");
  const project = await createProject({
    config: {
      tools: { http: { site: { base_url: site.url } } },
      agents: { scout: { tools: ["site"] } },
      robots: { bot: simpleRobot({ clock: { every: "1s" } }) },
    },
    script: [callsTool("site", { path: "/now" }), says("All \u001b[31mgreen."), failsWith(402)],
  });
  const { code, stdout, stderr } = await watchbill(project, "run", "bot", "How is it?");
  expect({ code, stdout }).toEqual({ code: 0, stdout: "All [31mgreen.\n" });
  expect(stderr).toMatch(
    /▸ run\n.*Task 1\/1.*10 tokens in, 5 out.*→ site \{"path":"\/now"\}.*← site: green.*▸ delivery.*result to hook: sent/s,
  );
  expect(project.receiver.results()).toHaveLength(1);
  expect(await query(project.databaseUrl, "select * from receipts")).toEqual([]);

  writeFileSync(join(project.folder, "event.json"), '{"alert": "disk"}');
  const failed = await watchbill(project, "run", "bot", "--event", "event.json", "--json");
  expect(failed.code).toBe(1);
  expect(JSON.parse(failed.stdout)).toMatchObject({
    status: "failed",
    trigger_type: "event",
    input: { data: { alert: "disk" } },
  });
});

test("commands find the running server: apply, run, preview, status, why and logs", async () => {
  const robots = { bot: simpleRobot({ clock: { cron: "0 9 29 2 *", tz: "Asia/Tokyo" } }) };
  const project = await createProject({ script: [says("Tried."), says("Sent.")], statuses: [400] });
  await serveBinary(project);
  project.write({ robots });

  expect((await watchbill(project, "run", "bot", "--preview")).stdout).toBe("Tried.\n");
  expect((await watchbill(project, "apply", "--dry-run")).stdout).toContain("+ robot bot");
  expect(await watchbill(project, "run", "bot")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no robot "bot"'),
  });
  expect((await watchbill(project, "apply")).stdout).toContain("Applied 1 change");
  expect((await watchbill(project, "run", "bot")).stdout).toBe("Sent.\n");
  expect((await watchbill(project, "status")).stdout).toMatch(
    /bot +idle \(undelivered\) +\d{4}-02-29 09:00:00 +Asia\/Tokyo .* completed: Sent\./,
  );
  expect((await watchbill(project, "why", "bot")).stdout).toMatch(
    /human +ran\n.*completed\n.*result to hook: failed after 1 attempt .*: HTTP 400/,
  );
  expect((await watchbill(project, "logs", "bot")).stdout).toMatch(
    /scout on default \(10 tokens in, 5 out\)\n +Sent\./,
  );

  project.write("robots:\n  bot:\n    clok: {}\n");
  for (const command of ["apply", "check"]) {
    expect(await watchbill(project, command)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/watchbill\.yaml:3: robots\.bot\.clok: .*"clock"/),
    });
  }
  expect(JSON.parse((await watchbill(project, "status", "--json")).stdout).robots).toHaveLength(1);
});

test("what stops a command is one plain sentence with the fix, and exit 2", async () => {
  const project = await createProject();
  const taken = new URL((await startHttp()).url).port;
  const newer = await createDatabase();
  await query(newer, "insert into migrations (version) values (9999)");
  const withEnv = (env) => ({ ...project, env: { ...project.env, ...env } });
  const nowhere = `postgres://ann:CANARY-pw@/db?host=${project.folder}`;

  for (const [where, args, message] of [
    [project, ["serve", "--port", taken], "already in use on 127.0.0.1. Stop what is using it"],
    [withEnv({ DATABASE_URL: nowhere }), ["serve", "--port", "0"], "Check DATABASE_URL"],
    [withEnv({ DATABASE_URL: newer }), ["serve", "--port", "0"], "Upgrade Watchbill."],
    [project, ["serve", "--port", "0", "--config", "missing.yaml"], "watchbill init"],
    [project, ["why", "bot", "--since", "yesterday"], "is not a duration"],
    [project, ["serve", "--port", "http"], "Give a number"],
    [withEnv({ DATABASE_URL: "", WATCHBILL_DATA: "unused" }), ["status"], "Nothing has run"],
  ]) {
    const { code, stderr } = await watchbill(where, ...args);
    expect({ code, lines: stderr.trim().split("\n") }).toEqual({
      code: 2,
      lines: [expect.stringContaining(message)],
    });
    expect(stderr).not.toContain("CANARY");
  }
  expect(existsSync(join(project.folder, "unused"))).toBe(false);
});

test("serve goes on with the last good config, and says so loudly", async () => {
  const project = await createProject({ config: { robots: { bot: simpleRobot() } } });
  await watchbill(project, "apply");
  project.write(`${readFileSync(project.configPath, "utf8")}agnets: {}\n`);
  const server = await serveBinary(project);
  expect(server.output.stderr).toMatch(/THE CONFIG WAS REFUSED.*\n.*Did you mean "agents"/);
  expect((await server.get("/v1/robots")).total).toBe(1);
});
