import { type RawBuilder, sql } from "kysely";
import { z } from "zod";
import type { Core } from "../db/core.ts";
import { PAUSED } from "../delivery/pauses.ts";
import { fillQueues } from "../events/queues.ts";
import { later } from "../lib/clock.ts";
import { Duration, toMs } from "../lib/duration.ts";
import { type Repeating, repeat } from "../lib/repeat.ts";

/** How long the past is kept. Work that is unfinished, unsent or unread by a queue is never pruned. */
export const Retention = z.object({
  transcripts: Duration.default("30d").describe("A run's model and tool calls, from its end."),
  events: Duration.default("30d"),
  runs: Duration.refine(
    (kept) => toMs(kept) >= toMs("32d"),
    "Keep runs for 32d at least: cost_limit adds up a month of them.",
  )
    .default("400d")
    .describe("Runs with their results, tasks, attachments, receipts and deliveries."),
});
export type Retention = z.infer<typeof Retention>;

const BATCH = 500;
const EVENT_BATCH = 5000;
/** The notice of a pause says nothing that its subscription does not. */
const IS_UNSENT = sql`(status in ('pending', 'held') or status = 'failed' and content->>'cause' is distinct from ${PAUSED})`;
const EVERY_MS = toMs("1h");

/** Ids rise with time, so the first event that stays bounds the search. The newest stays too, as it marks the log's end. */
async function lastOldSeq({ db }: Core, before: Date): Promise<number> {
  const { rows } = await sql<{ seq: number }>`
    select seq from events
    where id < coalesce((select id from events where created_at >= ${before} order by id limit 1), (select max(id) from events))
      and seq is not null
    order by id desc limit 1`.execute(db);
  return rows[0]?.seq ?? 0;
}

const oldEvents = (end: number, bridged: boolean) => sql`
  with gone as (
    delete from events where id in (
      select id from events
      where seq <= ${end}
        and seq <= ${bridged ? sql`(select cursor from event_bridge)` : sql`seq`}
        and not exists (select from queue_items where seq = events.seq)
        and not exists (select from dead_letters where seq = events.seq)
      order by seq limit ${EVENT_BATCH})
    returning event_id, workspace_id
  ), unlinked as (delete from event_links using gone where child = event_id and event_links.workspace_id = gone.workspace_id)
  select 1 from gone`;

const oldTranscripts = (before: Date) => sql`
  delete from transcript_entries where execution_id in (
    select id from executions
    where ended_at < ${before} and exists (select from transcript_entries where execution_id = executions.id)
    limit ${BATCH})
  returning 1`;

const oldRuns = (before: Date) => sql`
  delete from executions where id in (
    select id from executions
    where ended_at < ${before}
      and not exists (select from deliveries where execution_id = executions.id and ${IS_UNSENT})
    limit ${BATCH})
  returning 1`;

const oldRows = (table: string, isOld: RawBuilder<unknown>) =>
  sql`delete from ${sql.table(table)} where id in (select id from ${sql.table(table)} where ${isOld} limit ${EVENT_BATCH}) returning 1`;

/** Deletes what has outlived its retention, a batch a transaction, and gives how many rows of each kind. */
export async function prune(
  core: Core,
  { bridged, signal }: { bridged: boolean; signal?: AbortSignal },
): Promise<Record<string, number>> {
  const stored = await core.db
    .selectFrom("config_file")
    .select(sql`retention`.as("retention"))
    .executeTakeFirst();
  const { transcripts, events, runs } = Retention.parse(stored?.retention ?? {});
  const before = (kept: string) => later(core.clock.now(), -toMs(kept));
  const oldSeq = await lastOldSeq(core, before(events));
  await fillQueues(core, oldSeq);
  const deletions = {
    transcripts: oldTranscripts(before(transcripts)),
    events: oldEvents(oldSeq, bridged),
    runs: oldRuns(before(runs)),
    receipts: oldRows("receipts", sql`due_at < ${before(runs)}`),
    deliveries: oldRows("deliveries", sql`created_at < ${before(runs)} and not ${IS_UNSENT}`),
    // A failed task still blocks the open ones that depend on it.
    tasks: oldRows(
      "tasks",
      sql`execution_id is null and ended_at < ${before(runs)} and not exists (
        select from tasks next where next.dependencies <> '{}' and next.dependencies @> array[tasks.id] and next.ended_at is null)`,
    ),
    mail: oldRows("messages", sql`execution_id is null and read_at < ${before(runs)}`),
  };
  const counts: Record<string, number> = {};
  for (const [kind, deletion] of Object.entries(deletions)) {
    for (let deleted = 1; deleted > 0 && !signal?.aborted; ) {
      deleted = (await deletion.execute(core.db)).rows.length;
      if (deleted > 0) counts[kind] = (counts[kind] ?? 0) + deleted;
    }
  }
  return counts;
}

export function startPruning(core: Core, bridged: boolean): Pick<Repeating, "stop"> {
  const stopping = new AbortController();
  const loop = repeat({ name: "pruner", clock: core.clock, log: core.log, everyMs: EVERY_MS }, async () => {
    const counts = await prune(core, { bridged, signal: stopping.signal });
    if (Object.keys(counts).length > 0) core.log.info(counts, "Pruned what has outlived its retention.");
    return undefined;
  });
  return {
    stop() {
      stopping.abort();
      return loop.stop();
    },
  };
}
