import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";
import { createDatabase } from "./database.ts";
import { startReceiver } from "./http.ts";
import { scriptedModel } from "./model.ts";

export const TOKEN = "token-for-tests";
export const SECRET_KEY = "secret-key-for-tests";

export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), "watchbill-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A process that runs this JavaScript. */
export const nodeScript = (code, more = {}) => ({ command: process.execPath, args: ["-e", code], ...more });

/** A one-task robot that delivers to the project's receiver. */
export const simpleRobot = (more = {}) => ({
  plan: [{ agent: "scout", description: "Look around." }],
  deliver: [{ channel: "hook" }],
  ...more,
});

/**
 * A folder with a config, and a database. Unless the config says otherwise it has the channel
 * `hook` to `receiver`, the agent `scout`, and with a `script` the default model `model`.
 */
export async function createProject({
  config = {},
  script,
  modelSettings,
  statuses,
  env = {},
  database,
} = {}) {
  const folder = tempFolder();
  const receiver = await startReceiver(statuses);
  const model = script && (await scriptedModel(script));
  const configPath = join(folder, "watchbill.yaml");
  const databaseUrl = database === "private" ? undefined : (database ?? (await createDatabase()));
  const write = (given) => {
    const whole = {
      ...(model && { models: { default: { ...model.settings, ...modelSettings } } }),
      ...given,
      agents: { scout: { prompt: "You are the scout." }, ...given.agents },
      channels: { hook: receiver.channel, ...given.channels },
    };
    // Robots go last, as people write them.
    const { robots, ...rest } = whole;
    writeFileSync(
      configPath,
      typeof given === "string" ? given : stringify({ ...rest, robots }, { aliasDuplicateObjects: false }),
    );
  };
  write(config);
  const external = databaseUrl && { DATABASE_URL: databaseUrl, WATCHBILL_SECRET_KEY: SECRET_KEY };
  const variables = { ...external, WATCHBILL_TOKEN: TOKEN, ...env };
  return {
    folder,
    configPath,
    dataDir: join(folder, "data"),
    databaseUrl,
    env: variables,
    receiver,
    model,
    write,
  };
}
