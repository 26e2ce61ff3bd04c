import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { BUILT_IN_TYPES } from "../../src/api/event-types.ts";
import { createRegistry, defineTypes } from "../../src/events/registry.ts";
import { tempFolder } from "../support/project.ts";

const sourcesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(folder, name));

const importsOf = (file) =>
  [...readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) =>
    join(dirname(file), path),
  );

test("the backbone reaches no agent, model or router code, directly or not", () => {
  const reached = new Set(sourcesIn("src/events"));
  for (const file of reached) for (const next of importsOf(file)) reached.add(next);
  expect(new Set([...reached].map((file) => file.split("/")[1]))).toEqual(new Set(["events", "db", "lib"]));
});

test("a service imports only the event client, schemas, and helpers for time and errors", () => {
  const imported = new Set(sourcesIn("src/services").flatMap(importsOf));
  expect([...imported].sort()).toEqual([
    "src/events/client.ts",
    "src/feedback/schema.ts",
    "src/lib/clock.ts",
    "src/lib/errors.ts",
  ]);
  expect(importsOf("src/feedback/schema.ts")).toEqual([]);
});

test("a type's publisher registers it; the backbone names no type but its own", () => {
  const backbone = sourcesIn("src/events")
    .map((file) => readFileSync(file, "utf8"))
    .join("");
  const foreign = BUILT_IN_TYPES.map(({ type }) => type).filter((type) => !type.startsWith("bloodbank."));
  expect(foreign).toContain("agent.feedback.requested");
  expect(foreign.filter((type) => backbone.includes(`"${type}"`))).toEqual([]);
  expect(createRegistry().list()).toEqual([]);
});

test("every file that defines types is gathered, so the compiler holds each emitter to the registry", async () => {
  for (const file of sourcesIn("src").filter((name) => name.endsWith("/event-types.ts")))
    for (const types of Object.values(await import(resolve(file))))
      expect(BUILT_IN_TYPES, file).toEqual(expect.arrayContaining(types));
  const uses = (text) => sourcesIn("src").filter((file) => readFileSync(file, "utf8").includes(text));
  expect(uses("interface RegisteredTypes").sort()).toEqual([
    "src/api/event-types.ts",
    "src/events/append.ts",
  ]);
  // A definition that is widened to `string` would let any type compile.
  const folder = mkdtempSync("node_modules/.unregistered-");
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(
    join(folder, "tsconfig.json"),
    JSON.stringify({
      extends: "../../tsconfig.json",
      compilerOptions: { noEmit: true, rootDir: "../.." },
      include: [],
      files: ["emit.mts", "../../src/api/event-types.ts"],
    }),
  );
  writeFileSync(
    join(folder, "emit.mts"),
    `import type { NewEvent } from "../../src/events/append.ts";
export const types: NewEvent["type"][] = ["token.created", "token.forged"];`,
  );
  const { stdout } = spawnSync("node_modules/.bin/tsc", ["-p", folder], { encoding: "utf8" });
  expect(stdout.match(/^.*emit\.mts.*$/gm)).toEqual([
    expect.stringContaining(`'"token.forged"' is not assignable`),
  ]);
});

test("there are three commands, and registering a fourth throws", () => {
  const registry = createRegistry();
  registry.register(BUILT_IN_TYPES);
  expect(registry.list().filter(({ kind }) => kind === "command")).toHaveLength(3);
  expect(() => registry.register(defineTypes("me", ["agent.restart"], z.object({}), "command"))).toThrow(
    "cannot be a command",
  );
});

test("the pre-commit hook refuses a queue name outside the convention", () => {
  const folder = tempFolder();
  for (const path of [".githooks", "scripts"]) cpSync(path, join(folder, path), { recursive: true });
  mkdirSync(join(folder, "src"));
  const options = { cwd: folder, env: { PATH: process.env.PATH }, encoding: "utf8" };
  execFileSync("git", ["init", "--quiet"], options);
  function commit(queue) {
    writeFileSync(join(folder, "src/service.ts"), `consume({ queue: "${queue}" });\n`);
    execFileSync("git", ["add", "."], options);
    return spawnSync(
      "git",
      [
        "-c",
        "core.hooksPath=.githooks",
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.com",
        "commit",
        "-m",
        "x",
      ],
      options,
    );
  }
  expect(commit("feedback_queue")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("src/service.ts:1"),
  });
  expect(commit("services.ops.watcher").status).toBe(0);
});
