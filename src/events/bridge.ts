import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import { batched } from "../db/batching.ts";
import { systemClock } from "../lib/clock.ts";
import { repeat } from "../lib/repeat.ts";
import { markBridgeStart } from "./bridge-cursor.ts";
import {
  BRIDGE_QUEUE,
  type BrokerSession,
  declareQueue,
  sendEnvelope,
  stayConnected,
  whenAborted,
  withoutLingering,
  workQueue,
} from "./broker.ts";
import { decodeEnvelope, type Envelope, Poison } from "./envelope.ts";
import { BROKER, knownIds, publishEvents } from "./publish.ts";
import { type LogAccess, readEvents } from "./read.ts";
import { type Registry, WATCHBILL } from "./registry.ts";
import { EVENTS_STAMPED } from "./sequencer.ts";
import type { QueueBinding, Verdict } from "./transport.ts";

const BATCH = 500;
const RENEW_MS = 2000;
const HELD = sql<Date>`now() + interval '10 seconds'`;

interface Bridge extends LogAccess {
  url: string;
  registry: Registry;
  /** The one workspace whose events cross. */
  workspaceId: string;
  /** Declared before anything is sent, so that their events wait for consumers that have never run. */
  standingQueues: QueueBinding[];
}

function decode(body: Buffer): Envelope | Poison {
  try {
    return decodeEnvelope(body);
  } catch (error) {
    if (error instanceof Poison) return error;
    throw error;
  }
}

function objectionTo({ event_type, payload }: Envelope, registry: Registry): string | undefined {
  const definition = registry.find(event_type);
  return definition?.owner === WATCHBILL
    ? `Only Watchbill itself emits ${event_type}.`
    : definition?.check(payload);
}

/** Stores what is new among the broker's messages. Our own echoes are known ids, and drop out. */
async function takeIn(bridge: Bridge, bodies: Buffer[]): Promise<Verdict[]> {
  const decoded = bodies.map(decode);
  const known = await knownIds(
    bridge,
    bridge.workspaceId,
    decoded.flatMap((each) => (each instanceof Poison ? [] : each.event_id)),
  );
  const fresh: Envelope[] = [];
  const verdicts = decoded.map((each): Verdict => {
    if (each instanceof Poison) return { error: each.message, attempts: 1 };
    if (known.has(each.event_id)) return "done";
    const error = objectionTo(each, bridge.registry);
    if (!error) fresh.push(each);
    return error ? { error, attempts: 1 } : "done";
  });
  await publishEvents(
    bridge,
    fresh.map((envelope) => ({ envelope, workspace_id: bridge.workspaceId, publisher: BROKER })),
  );
  return verdicts;
}

/** Sends the next batch in `seq` order, and moves the cursor only once all of it is confirmed. */
async function sendOut(bridge: Bridge, { channel }: BrokerSession, holder: string): Promise<boolean> {
  const ours = await bridge.db
    .selectFrom("event_bridge")
    .select("cursor")
    .where("holder", "=", holder)
    .executeTakeFirst();
  if (!ours) return false;
  const { events, next } = await readEvents(
    bridge,
    { workspaceId: bridge.workspaceId },
    { after: ours.cursor, limit: BATCH },
  );
  if (next === ours.cursor) return false;
  await Promise.all(
    events
      .filter(({ publisher }) => publisher !== BROKER)
      .map(({ envelope }) => sendEnvelope(channel, envelope)),
  );
  await bridge.db.updateTable("event_bridge").set({ cursor: next }).where("holder", "=", holder).execute();
  return events.length === BATCH;
}

function carry(bridge: Bridge, holder: string, signal: AbortSignal): Promise<void> {
  const { log, signals } = bridge;
  return stayConnected(bridge.url, { signal, warn: (message) => log.warn(message) }, async (session) => {
    for (const binding of bridge.standingQueues) await declareQueue(session, binding);
    const store = batched(BATCH, (bodies: Buffer[]) => takeIn(bridge, bodies));
    const inbound = await workQueue(
      session,
      { queue: BRIDGE_QUEUE, types: ["#"] },
      2 * BATCH,
      async (body) => (signal.aborted ? "return" : store(body)),
    );
    log.info("This server carries the bridge to the broker.");
    const outbound = repeat({ name: "bridge", clock: systemClock, log, everyMs: RENEW_MS }, async () => {
      const more = await sendOut(bridge, session, holder).catch((error: unknown) =>
        session.lost.aborted ? false : Promise.reject(error),
      );
      return more ? systemClock.now() : undefined;
    });
    const stopListening = signals.on(EVENTS_STAMPED, outbound.nudge);
    await whenAborted(signal, session.lost);
    stopListening();
    // A last batch gets a moment to be confirmed; what is not goes out again next time.
    await withoutLingering(outbound.nudge());
    void outbound.stop();
    await inbound.finish();
  });
}

/** Links the log to the broker. Of several servers, the one that holds the row does it. */
export async function startBridge(bridge: Bridge): Promise<{ stop(): Promise<void> }> {
  const { db, log } = bridge;
  await markBridgeStart(bridge);
  const holder = randomUUID();
  let carrying: { stopping: AbortController; done: Promise<void> } | undefined;
  const putDown = async () => {
    carrying?.stopping.abort();
    await carrying?.done;
    carrying = undefined;
  };

  const lease = repeat({ name: "bridge lease", clock: systemClock, log, everyMs: RENEW_MS }, async () => {
    const held = await db
      .updateTable("event_bridge")
      .set({ holder, held_until: HELD })
      .where((eb) => eb("holder", "=", holder).or("held_until", "<", sql<Date>`now()`))
      .returning("id")
      .executeTakeFirst();
    if (!held) await putDown();
    else if (!carrying) {
      const stopping = new AbortController();
      carrying = { stopping, done: carry(bridge, holder, stopping.signal) };
    }
    return undefined;
  });

  return {
    async stop() {
      await lease.stop();
      await putDown();
      await db
        .updateTable("event_bridge")
        .set({ holder: null, held_until: sql`'-infinity'` })
        .where("holder", "=", holder)
        .execute();
    },
  };
}
