import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { DEFAULT_WORKSPACE } from "../access/actor.ts";
import { CONFIG_APPLIED } from "../agents/catalog.ts";
import { quote } from "../channels/http.ts";
import { type Channel, PLATFORMS } from "../channels/index.ts";
import { readChannels } from "../channels/store.ts";
import type { Core } from "../db/core.ts";
import { backoffMs, later, sleepUntil, systemClock } from "../lib/clock.ts";
import { describeError } from "../lib/errors.ts";
import { repeat } from "../lib/repeat.ts";
import { sameJson } from "../lib/tree.ts";
import { storeEvents } from "./inbox.ts";

const RENEW_MS = 3000;
const IDLE_MS = 60_000;
const LONGEST_BACKOFF_MS = 60_000;

/** Stays connected until the signal aborts, and keeps the latest fault where `doctor` finds it. */
async function keepPulling(core: Core, name: string, channel: Channel, signal: AbortSignal): Promise<void> {
  let failures = 0;
  let noted: string | null | undefined;
  const note = async (pull_error: string | null) => {
    if (pull_error === noted) return;
    noted = pull_error;
    if (pull_error) core.log.warn({ channel: name, error: pull_error }, "Pulling a channel's events failed.");
    const update = core.db.updateTable("channels").set({ pull_error }).where("name", "=", name);
    await update
      .execute()
      .catch((err: unknown) => core.log.debug({ err }, "A channel's state was not noted."));
  };
  const connected = () => {
    failures = 0;
    void note(null);
  };
  while (!signal.aborted) {
    try {
      const { chat } = PLATFORMS[channel.platform] ?? {};
      await chat?.pull({
        core,
        channel,
        signal,
        connected,
        accept: (events) => storeEvents(core, name, events),
      });
    } catch (error) {
      if (!signal.aborted) await note(quote(describeError(error)));
    }
    if (failures > 0) await note(noted ?? "The connection could not be opened.");
    await sleepUntil(
      systemClock,
      later(systemClock.now(), backoffMs(++failures, LONGEST_BACKOFF_MS)),
      signal,
    );
  }
}

/** Takes or renews this process's turn at these channels. A dead process's turn lapses. */
async function claimChannels(core: Core, puller: string, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const claimed = await core.db
    .updateTable("channels")
    .set({ puller, pulled_until: sql`now() + interval '10 seconds'` })
    .where("name", "in", names)
    .where(sql<boolean>`(puller is null or puller = ${puller} or pulled_until < now())`)
    .returning("name")
    .execute();
  return claimed.map(({ name }) => name);
}

/** Pulls the events of every channel in `mode: pull` that no other process is pulling. Gives its stop. */
export function startPulling(core: Core): () => Promise<void> {
  const self = randomUUID();
  const running = new Map<string, { channel: Channel; stop: AbortController; done: Promise<void> }>();
  const ending = new Set<Promise<void>>();

  function keepOnly(wanted: Map<string, Channel>): void {
    for (const [name, { channel, stop, done }] of running) {
      if (sameJson(channel, wanted.get(name))) continue;
      stop.abort();
      running.delete(name);
      ending.add(done);
      void done.then(() => ending.delete(done));
    }
    for (const [name, channel] of wanted) {
      if (running.has(name)) continue;
      const stop = new AbortController();
      running.set(name, { channel, stop, done: keepPulling(core, name, channel, stop.signal) });
    }
  }

  // Turns are judged by the database's time, so this loop ignores the product's clock.
  const loop = repeat(
    { name: "channel puller", clock: systemClock, log: core.log, everyMs: IDLE_MS },
    async () => {
      const soon = later(systemClock.now(), RENEW_MS);
      try {
        const channels = Object.entries(await readChannels(core, DEFAULT_WORKSPACE));
        const pulled = channels.filter(([, { mode }]) => mode === "pull");
        const ours = await claimChannels(
          core,
          self,
          pulled.map(([name]) => name),
        );
        keepOnly(new Map(pulled.filter(([name]) => ours.includes(name))));
        return pulled.length > 0 ? soon : undefined;
      } catch (err) {
        core.log.debug({ err }, "Pulling stops until the turn can be renewed.");
        keepOnly(new Map());
        return soon;
      }
    },
  );
  const stopListening = core.signals.on(CONFIG_APPLIED, loop.nudge);

  return async () => {
    stopListening();
    await loop.stop();
    const held = running.size > 0;
    keepOnly(new Map());
    await Promise.all(ending);
    if (held)
      await core.db.updateTable("channels").set({ puller: null }).where("puller", "=", self).execute();
  };
}
