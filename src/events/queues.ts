import { type Generated, sql } from "kysely";
import { json } from "../db/database.ts";
import { hasLapsed, inSeconds } from "../db/holds.ts";
import { CRASHED_EACH_TIME, keepsKillingServers, MAX_RESUMES } from "../db/jobs/crashes.ts";
import { later, systemClock } from "../lib/clock.ts";
import { conflict } from "../lib/errors.ts";
import { stringifyJson } from "../lib/json.ts";
import { poll } from "../lib/poll.ts";
import { MAX_BATCH_SIZE } from "./envelope.ts";
import { typeMatcher, typeMatches } from "./pattern.ts";
import {
  HOLD_SECONDS,
  type QueueItem,
  type QueueStore,
  type Settlement,
  type Take,
} from "./queue-protocol.ts";
import { type LogAccess, latestSeq } from "./read.ts";
import { EVENTS_STAMPED } from "./sequencer.ts";

declare module "../db/database.ts" {
  interface Tables {
    event_queues: {
      id: Generated<number>;
      workspace_id: string;
      name: string;
      types: string[];
      cursor: number;
    };
    queue_items: {
      id: Generated<number>;
      queue_id: number;
      seq: number;
      held_until: Generated<Date>;
      /** How often it was taken and not given back. */
      takes: Generated<number>;
    };
  }
}

/** The scope of the server's own consumers. */
export const EVERY_WORKSPACE = "*";

/** Events were put on the queue that the detail names, by a replay or a resend. */
export const QUEUE_FILLED = "queue.filled";

const MAX_QUEUES = 200;
const FILL_BATCH = 5000;
const LOOK_AGAIN_MS = 5000;
const HELD = inSeconds(HOLD_SECONDS);
/** Not a parameter, so that the partial index is used. */
const IS_SUSPECT = sql`takes >= ${sql.lit(MAX_RESUMES)}`;

/**
 * A new queue starts at the end of the log, as a new one on a broker does. The server's own start at
 * its beginning, since the API may have taken events before the first worker ran.
 */
async function declare({ db }: LogAccess, workspace_id: string, name: string): Promise<number> {
  const queues = db.selectFrom("event_queues").select("id").where("workspace_id", "=", workspace_id);
  const known = await queues.where("name", "=", name).executeTakeFirst();
  if (known) return known.id;
  if ((await queues.execute()).length >= MAX_QUEUES) {
    throw conflict({
      code: "too_many_queues",
      message: `A workspace can have ${MAX_QUEUES} queues.`,
      fix: "Delete one that is no longer used.",
    });
  }
  const cursor = workspace_id === EVERY_WORKSPACE ? 0 : await latestSeq({ db });
  const { id } = await db
    .insertInto("event_queues")
    .values({ workspace_id, name, types: [], cursor })
    .onConflict((taken) => taken.columns(["name", "workspace_id"]).doUpdateSet({ name }))
    .returning("id")
    .executeTakeFirstOrThrow();
  return id;
}

/** Moves the cursor towards `end`, and makes items of the events that it passes and the queue wants. */
async function fill(
  { db }: LogAccess,
  id: number,
  { types, limit }: Omit<Take, "wait_ms">,
  end: number,
): Promise<void> {
  await sql`
    with queue as (select * from event_queues where id = ${id} and (cursor < ${end} or types != ${types}) for no key update),
    wanted as (
      select seq from events
      where seq > (select cursor from queue) and seq <= ${end} and ${typeMatches(types, sql.ref("event_type"))}
        and (select workspace_id from queue) in (${EVERY_WORKSPACE}, workspace_id)
      order by seq limit ${limit}
    ), added as (insert into queue_items (queue_id, seq) select ${id}, seq from wanted order by seq)
    update event_queues
    set types = ${types},
        cursor = greatest(queue.cursor, case when (select count(*) from wanted) < ${limit} then ${end} else (select max(seq) from wanted) end)
    from queue where event_queues.id = queue.id`.execute(db);
}

/** Makes items of all that any queue has yet to read up to `end`, since an event with an item is never pruned. */
export async function fillQueues(log: LogAccess, end: number): Promise<void> {
  const behind = log.db.selectFrom("event_queues").select(["id", "types"]).where("cursor", "<", end);
  for (let queues = await behind.execute(); queues.length > 0; queues = await behind.execute())
    for (const { id, types } of queues) await fill(log, id, { types, limit: FILL_BATCH }, end);
}

/** An event that keeps killing its consumer takes its whole batch along, so last tries are given out one at a time. */
async function claimItems(log: LogAccess, id: number, limit: number): Promise<QueueItem[]> {
  const { rows } = await sql<QueueItem & { envelope: unknown; resumes: number }>`
    with free as materialized (
      select id, seq from queue_items
      where queue_id = ${id} and ${hasLapsed("held_until", HOLD_SECONDS)}
        and (not ${IS_SUSPECT} or id = (select min(id) from queue_items where queue_id = ${id} and ${IS_SUSPECT}))
      order by id limit ${limit} for update skip locked
    ), weighed as (
      select free.id, sum(size) over (order by free.id) - size as ahead from free join events using (seq)
    ), held as (
      update queue_items set held_until = ${HELD}, takes = takes + 1 from weighed
      where queue_items.id = weighed.id and ahead < ${MAX_BATCH_SIZE} returning queue_items.*
    )
    select held.id, takes - 1 as resumes, envelope, workspace_id, publisher from held join events using (seq) order by held.id`.execute(
    log.db,
  );
  const error = `Handling it ${CRASHED_EACH_TIME}.`;
  const dead = rows.filter(keepsKillingServers).map(({ id, resumes }) => ({ id, error, attempts: resumes }));
  if (dead.length > 0) await settle(log, id, { done: [], keep: [], give_back: [], dead });
  return rows
    .filter((row) => !keepsKillingServers(row))
    .map(({ envelope, resumes: _, ...item }) => ({ ...item, body: stringifyJson(envelope) }));
}

async function settle(
  { db, clock, signals }: LogAccess,
  id: number,
  { done, keep, give_back, dead }: Settlement,
): Promise<void> {
  const { rows: unblocked } = await sql<{ name: string }>`
    with ended as (
      delete from queue_items where queue_id = ${id} and id = any(${[...done, ...dead.map((each) => each.id)]}) returning id, seq, takes
    ), buried as (
      insert into dead_letters (workspace_id, queue_id, seq, body, error, attempts, created_at)
      select workspace_id, ${id}, seq, envelope::text, error, attempts, ${clock.now()}
      from jsonb_to_recordset(${json(dead)}) as dead (id bigint, error text, attempts int) join ended using (id) join events using (seq)
    ), kept as (
      update queue_items
      set held_until = case when id = any(${keep}) then ${HELD} else '-infinity' end,
          takes = greatest(takes - (id = any(${give_back}))::int, 0)
      where queue_id = ${id} and id = any(${[...keep, ...give_back]})
    )
    select name from event_queues where id = ${id} and exists (select from ended where ${IS_SUSPECT})`.execute(
    db,
  );
  for (const { name } of unblocked) signals.send(QUEUE_FILLED, name);
}

/** For a consumer whose patterns change as it runs: they are read again whenever a `changedBy` event comes. */
export interface ChangingTypes {
  read(): Promise<string[]>;
  changedBy: string[];
}

/** One workspace's queues on the log. */
export function openQueues(log: LogAccess, workspaceId: string, changing?: ChangingTypes): QueueStore {
  async function take(queue: string, asked: Take, signal: AbortSignal): Promise<QueueItem[]> {
    const id = await declare(log, workspaceId, queue);
    let concernsUs = (_type: string) => true;
    function listen(hear: () => void) {
      const listeners = [
        log.signals.on(EVENTS_STAMPED, (types) => (!types || types.split(" ").some(concernsUs)) && hear()),
        log.signals.on(QUEUE_FILLED, (name) => name === queue && hear()),
      ];
      return () => {
        for (const stopListening of listeners) stopListening();
      };
    }
    async function look() {
      // In this order, so that patterns saved before an event are in force for it.
      const end = await latestSeq(log);
      const types = (await changing?.read()) ?? asked.types;
      concernsUs = typeMatcher([...types, ...(changing?.changedBy ?? [])]);
      await fill(log, id, { ...asked, types }, end);
      return signal.aborted ? [] : claimItems(log, id, asked.limit);
    }
    const until = later(systemClock.now(), asked.wait_ms);
    return poll(
      { clock: systemClock, until, signal, everyMs: LOOK_AGAIN_MS, listen },
      look,
      ({ length }) => length > 0,
    );
  }

  return {
    take,
    settle: async (queue, settlement) => settle(log, await declare(log, workspaceId, queue), settlement),
  };
}

export async function deleteQueue({ db }: LogAccess, workspaceId: string, name: string): Promise<boolean> {
  const { numDeletedRows } = await db
    .deleteFrom("event_queues")
    .where("workspace_id", "=", workspaceId)
    .where("name", "=", name)
    .executeTakeFirst();
  return numDeletedRows > 0;
}

/** Puts a stretch of a workspace's events on one queue again. Gives how many, or nothing if there is no such queue. */
export async function replayToLog(
  log: LogAccess,
  workspaceId: string,
  queue: string,
  seqs: number[],
): Promise<number | undefined> {
  const found = await log.db
    .selectFrom("event_queues")
    .selectAll()
    .where("name", "=", queue)
    .where("workspace_id", "in", [workspaceId, EVERY_WORKSPACE])
    .executeTakeFirst();
  if (!found) return undefined;
  const { numAffectedRows } = await sql`
    insert into queue_items (queue_id, seq)
    select ${found.id}, seq from events where seq = any(${seqs}) and ${typeMatches(found.types, sql.ref("event_type"))} order by seq`.execute(
    log.db,
  );
  log.signals.send(QUEUE_FILLED, queue);
  return Number(numAffectedRows);
}
