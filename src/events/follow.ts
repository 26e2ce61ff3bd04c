import pLimit from "p-limit";
import type { Core } from "../db/core.ts";
import { systemClock } from "../lib/clock.ts";
import { type Repeating, repeat } from "../lib/repeat.ts";
import { typeMatcher } from "./pattern.ts";
import { type EventFilter, type LoggedEvent, latestSeq, readEvents } from "./read.ts";
import { EVENTS_STAMPED } from "./sequencer.ts";

type Source = Pick<Core, "db" | "signals" | "log" | "state">;

/** Hears each new batch, which holds every event with a `seq` above `from`. */
type Listener = (from: number, events: LoggedEvent[]) => void;

/** Small in bytes, because each follower that has stalled holds one. */
const BATCH = { limit: 500, maxBytes: 512 * 1024 };
const POLL_MS = 2000;
/** A follower further behind than this lets go of its backlog and reads the log at its own pace. */
const MAX_BACKLOG_SIZE = 512 * 1024;

/** Followers that are behind take turns, which leaves connections and time for other work. */
const catchingUp = () => pLimit(2);

const tailOfLog = (): { reader?: { listeners: Set<Listener>; stop(): void } } => ({});

/** One reader of the log's end serves every follower in the process, and runs only while there are any. */
function listenToTail(source: Source, listener: Listener): () => void {
  const tail = source.state(tailOfLog);
  if (!tail.reader) {
    const listeners = new Set<Listener>();
    let after: number | undefined;
    const loop: Repeating = repeat(
      { name: "event tail", clock: systemClock, log: source.log, everyMs: POLL_MS },
      async () => {
        const from = after ?? (await latestSeq(source));
        const { events, next, hasMore } = await readEvents(source, {}, { after: from, ...BATCH });
        after = next;
        for (const each of listeners) each(from, events);
        return hasMore ? systemClock.now() : undefined;
      },
    );
    const stopListening = source.signals.on(EVENTS_STAMPED, loop.nudge);
    tail.reader = {
      listeners,
      stop() {
        stopListening();
        tail.reader = undefined;
        void loop.stop();
      },
    };
  }
  const { listeners, stop } = tail.reader;
  listeners.add(listener);
  return () => {
    if (listeners.delete(listener) && listeners.size === 0) stop();
  };
}

function matcherFor({ workspaceId, types, payload = {} }: EventFilter) {
  const hasType = types && typeMatcher(types);
  return ({ workspace_id, envelope }: LoggedEvent) =>
    (!workspaceId || workspace_id === workspaceId) &&
    (!hasType || hasType(envelope.event_type)) &&
    Object.entries(payload).every(
      ([key, value]) => (envelope.payload as Record<string, unknown> | null)?.[key] === value,
    );
}

/** Every event after a `seq` that fits the filter, once each and in order, until `signal` aborts. */
export async function* followEvents(
  source: Source,
  filter: EventFilter,
  after: number,
  signal: AbortSignal,
): AsyncGenerator<LoggedEvent> {
  const fits = matcherFor(filter);
  let cursor = after;
  let backlog: LoggedEvent[] = [];
  /** `backlog` and what came before it hold every fitting event up to here. */
  let heard = after;
  let behind = true;
  let wake = () => {};
  const stopListening = listenToTail(source, (from, events) => {
    behind ||= from > heard || backlog.reduce((sum, { size }) => sum + size, 0) > MAX_BACKLOG_SIZE;
    if (behind) backlog = [];
    else backlog.push(...events.filter(fits));
    heard = Math.max(heard, behind ? 0 : (events.at(-1)?.seq ?? 0));
    if (behind || backlog.length > 0) wake();
  });
  const onAbort = () => wake();
  signal.addEventListener("abort", onAbort);
  try {
    while (!signal.aborted) {
      let batch: LoggedEvent[];
      if (behind) {
        // Cleared first, so that a batch which the tail hears during the read sets it again.
        behind = false;
        const { events, next, hasMore } = await source.state(catchingUp)(() =>
          readEvents(source, filter, { after: cursor, ...BATCH }),
        );
        [batch, heard] = [events, Math.max(heard, next)];
        behind ||= hasMore;
      } else {
        batch = backlog.splice(0);
      }
      for (const event of batch) {
        if (event.seq <= cursor) continue;
        cursor = event.seq;
        yield event;
      }
      if (behind || backlog.length > 0 || signal.aborted) continue;
      cursor = Math.max(cursor, heard);
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
  } finally {
    stopListening();
    signal.removeEventListener("abort", onAbort);
  }
}
