import { createToolbox } from "../agents/tools/toolbox.ts";
import type { Clock } from "../base/clock.ts";
import { openDatabase } from "../base/database.ts";
import { openJobs } from "../base/jobs.ts";
import type { Log } from "../base/log.ts";
import { migrate } from "../base/migrate.ts";
import { DISCONNECTED, openSignals } from "../base/signals.ts";
import { readVariables } from "../base/variables.ts";
import { openVault } from "../base/vault.ts";
import { startSequencer } from "../events/sequencer.ts";
import { openLiveText } from "../executions/live-text.ts";
import { startOversight } from "../executions/oversight.ts";
import type { Engine } from "../executions/run.ts";
import { sealClearSecrets } from "../robots/secrets.ts";
import { LEASED_TABLES } from "./background.ts";
import { cannotUse, locateDatabase } from "./locate-database.ts";
import { rememberOwnSecrets } from "./own-secrets.ts";
import { requireSecretKey, secretKeyOf } from "./secret-key.ts";
import type { Settings } from "./settings.ts";
import type { Teardown } from "./teardown.ts";

/** Opens the database, starting the private one if need be, and brings it up to date. */
export async function openEngine(
  settings: Settings,
  { clock, log }: { clock: Clock; log: Log },
  teardown: Teardown,
): Promise<Engine> {
  requireSecretKey(settings);
  const { url, cluster } = await locateDatabase(settings, teardown);

  const signals = await openSignals(url, log).catch(cannotUse(url));
  teardown.add(signals.close);
  signals.on(DISCONNECTED, () =>
    cluster?.ensureRunning().catch((err: unknown) => log.error({ err }, "The private database is down.")),
  );
  const db = openDatabase(url);
  teardown.add(() => db.destroy());
  await migrate(db).catch(cannotUse(url));
  const jobs = await openJobs(url, LEASED_TABLES, log).catch(cannotUse(url));
  teardown.add(jobs.close);

  const vault = await openVault(db, secretKeyOf(settings), () =>
    readVariables(settings.configPath, settings.env),
  );
  const core = { db, clock, log, jobs, signals, vault };
  rememberOwnSecrets(settings);
  await sealClearSecrets(core);
  const engine = {
    ...core,
    toolbox: createToolbox(),
    oversight: startOversight(core),
    live: openLiveText(signals),
  };
  teardown.add(engine.oversight.stop);
  teardown.add(engine.toolbox.close);
  teardown.add(startSequencer(engine).stop);
  return engine;
}
