import type pg from "pg";
import { invalid } from "../lib/errors.ts";
import { createTeardown } from "../server/teardown.ts";
import { watchInterruption } from "./interruption.ts";
import type { CommandSettings } from "./settings.ts";

/** For a command that works on the database itself, where --url would not have its effect. */
export function refuseUrl({ urlWasNamed }: CommandSettings): void {
  if (!urlWasNamed) return;
  throw invalid({
    code: "bad_usage",
    message: "This command works on the database itself, not through a server.",
    fix: "Leave out --url, and give --data or DATABASE_URL.",
  });
}

/** Long, since a connection is just as quiet while it waits for a slow disk of ours. */
const SILENT_AFTER_MS = 60_000;

/** Gives `use` a connection on which a statement may take as long as it needs. */
export async function withDatabase<T>(
  settings: CommandSettings,
  use: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const { cannotUse, locateDatabase } = await import("../server/locate-database.ts");
  const { connectionSettings, setUpSession } = await import("../db/session.ts");
  const { watchForSilence } = await import("../db/silence.ts");
  const { Client } = (await import("pg")).default;
  const teardown = createTeardown(() => {});
  void watchInterruption().then(teardown.run);
  try {
    const { url } = await locateDatabase(settings, teardown);
    const client = new Client(connectionSettings(url)).on("error", () => {});
    teardown.add("the database connection", () => client.end());
    await client.connect().catch(cannotUse(url));
    let pid: number | undefined;
    watchForSilence(url, SILENT_AFTER_MS).watch(client, () => pid);
    pid = await setUpSession(client).catch(cannotUse(url));
    return await use(client);
  } finally {
    await teardown.run();
  }
}
