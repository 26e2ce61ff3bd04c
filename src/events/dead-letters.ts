import { type Generated, sql } from "kysely";
import { MAX_BATCH_SIZE } from "./envelope.ts";
import type { DeadLetter, DeadLetterList } from "./queue-protocol.ts";
import { QUEUE_FILLED } from "./queues.ts";
import type { LogAccess } from "./read.ts";

declare module "../db/database.ts" {
  interface Tables {
    dead_letters: {
      id: Generated<number>;
      workspace_id: string;
      queue_id: number;
      seq: number;
      body: string;
      error: string;
      attempts: number;
      created_at: Date;
    };
  }
}

interface DeadLetterFilter {
  queue?: string;
  id?: string;
}

function matching({ db }: LogAccess, workspaceId: string, { queue, id }: DeadLetterFilter) {
  return db
    .selectFrom("dead_letters as dead")
    .innerJoin("event_queues", "event_queues.id", "dead.queue_id")
    .where("dead.workspace_id", "=", workspaceId)
    .$if(queue !== undefined, (query) => query.where("name", "=", queue ?? ""))
    .$if(id !== undefined, (query) => query.where(sql`dead.id::text`, "=", id));
}

/** The oldest of a workspace's dead letters on the log. */
export async function listLogDeadLetters(
  log: LogAccess,
  workspaceId: string,
  filter: DeadLetterFilter,
  limit: number,
): Promise<DeadLetterList> {
  const oldest = matching(log, workspaceId, filter)
    .select(["dead.id", "name as queue", "body", "error", "attempts"])
    .orderBy("dead.id")
    .limit(limit + 1);
  const { rows } = await sql<Omit<DeadLetter, "transport"> & { found: number }>`
    select id::text, queue, body, error, attempts, found from (
      select *, sum(octet_length(body)) over (order by id) - octet_length(body) as ahead, count(*) over () as found
      from ${oldest} as oldest
    ) as weighed
    where ahead < ${MAX_BATCH_SIZE} order by weighed.id limit ${limit}`.execute(log.db);
  return {
    data: rows.map(({ found, ...letter }) => ({ ...letter, transport: "log" })),
    has_more: (rows[0]?.found ?? 0) > rows.length,
  };
}

/** Puts dead letters back on their queue, and gives how many. */
export async function resendLogDeadLetters(
  log: LogAccess,
  workspaceId: string,
  filter: DeadLetterFilter & { queue: string },
): Promise<number> {
  const { numAffectedRows } = await sql`
    with raised as (delete from dead_letters where id in ${matching(log, workspaceId, filter).select("dead.id")} returning queue_id, seq)
    insert into queue_items (queue_id, seq) select queue_id, seq from raised order by seq`.execute(log.db);
  log.signals.send(QUEUE_FILLED, filter.queue);
  return Number(numAffectedRows);
}
