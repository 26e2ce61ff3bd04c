import { type Expression, sql } from "kysely";
import type { Core } from "../db/core.ts";
import { stringifyJson } from "../lib/json.ts";
import { type Envelope, MAX_BATCH_SIZE } from "./envelope.ts";
import { typeMatches } from "./pattern.ts";

/** What it takes to read and write the log. */
export type LogAccess = Pick<Core, "db" | "signals" | "log" | "clock" | "state">;

export interface LoggedEvent {
  seq: number;
  publisher: string | null;
  workspace_id: string;
  envelope: Envelope;
  size: number;
}

export interface EventFilter {
  /** Left out, every workspace's: only for the server's own readers. */
  workspaceId?: string;
  types?: readonly string[];
  /** Fields that the payload must have, such as `{execution_id}`. */
  payload?: Record<string, string | number>;
}

export async function latestSeq(core: Pick<Core, "db">): Promise<number> {
  const { seq } = await core.db
    .selectFrom("events")
    .select(sql<number>`coalesce(max(seq), 0)`.as("seq"))
    .executeTakeFirstOrThrow();
  return seq;
}

const stamped = ({ db }: Pick<Core, "db">) =>
  db
    .selectFrom("events")
    .select(["seq", "workspace_id", "publisher", "envelope", "size"])
    .where("seq", "is not", null)
    .$narrowType<{ seq: number }>();

/**
 * The first of a query's events that fit in `maxBytes`, and always one. The sizes are stored, so
 * PostgreSQL does not even fetch the others' envelopes.
 */
async function readBatch(
  { db }: Pick<Core, "db">,
  query: ReturnType<typeof stamped>,
  { limit, maxBytes = MAX_BATCH_SIZE }: Pick<Stretch, "limit" | "maxBytes">,
  order: "asc" | "desc" = "asc",
): Promise<{ events: LoggedEvent[]; hasMore: boolean }> {
  const inOrder = sql`order by seq ${sql.raw(order)}`;
  const { rows } = await sql<LoggedEvent & { is_last: boolean }>`
    select seq, workspace_id, publisher, envelope, size, is_last from (
      select *, row_number() over so_far as place, sum(size) over so_far as total, lead(seq) over so_far is null as is_last
      from ${query.orderBy("seq", order).limit(limit + 1)} as found window so_far as (${inOrder})
    ) as weighed
    where place = 1 or (place <= ${limit} and total <= ${maxBytes}) ${inOrder}`.execute(db);
  return { events: rows.map(({ is_last, ...event }) => event), hasMore: rows.at(-1)?.is_last === false };
}

interface Stretch {
  after: number;
  until?: number;
  limit: number;
  maxBytes?: number;
  /** A further condition on the rows, such as who may read them. */
  only?: Expression<boolean>;
}

async function readStretch(
  core: Pick<Core, "db">,
  { workspaceId, types, payload }: EventFilter,
  { after, until, only, ...limits }: Stretch,
  order: "asc" | "desc",
) {
  const end = Math.min(await latestSeq(core), until ?? Infinity);
  if (end <= after) return { events: [], hasMore: false, end: after };
  let query = stamped(core).where("seq", ">", after).where("seq", "<=", end);
  if (workspaceId) query = query.where("workspace_id", "=", workspaceId);
  if (types) query = query.where(typeMatches(types, sql.ref("event_type")));
  if (payload) query = query.where(sql<boolean>`envelope->'payload' @> ${stringifyJson(payload)}`);
  if (only) query = query.where(only);
  return { ...(await readBatch(core, query, limits, order)), end };
}

/**
 * The events after a `seq`, oldest first. `next` is where to read on from: it also passes over what
 * the filter left out, so that no reader scans the same stretch twice.
 */
export async function readEvents(core: Pick<Core, "db">, filter: EventFilter, stretch: Stretch) {
  const { events, hasMore, end } = await readStretch(core, filter, stretch, "asc");
  return { events, hasMore, next: hasMore ? (events.at(-1)?.seq ?? end) : end };
}

/** The same, but the last that fit. */
export async function readLatestEvents(core: Pick<Core, "db">, filter: EventFilter, stretch: Stretch) {
  const { events, hasMore, end } = await readStretch(core, filter, stretch, "desc");
  return { events: events.reverse(), hasMore, next: end };
}

/** The first batch of those among some events that meet a condition. */
export const readEventsById = (
  core: Pick<Core, "db">,
  workspaceId: string,
  ids: string[],
  only?: Expression<boolean>,
) =>
  readBatch(
    core,
    stamped(core)
      .where("workspace_id", "=", workspaceId)
      .where(sql<boolean>`event_id = any(${ids}::uuid[])`)
      .where(only ?? sql<boolean>`true`),
    { limit: ids.length },
  );
