import { type Expression, sql } from "kysely";
import type { Core } from "../db/core.ts";
import { stringifyJson } from "../lib/json.ts";
import type { Envelope } from "./envelope.ts";
import { typeMatches } from "./pattern.ts";

/** What it takes to read and write the log. */
export type LogAccess = Pick<Core, "db" | "signals" | "log" | "clock" | "state">;

export interface LoggedEvent {
  seq: number;
  publisher: string | null;
  workspace_id: string;
  envelope: Envelope;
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
    .select(["seq", "workspace_id", "publisher", "envelope"])
    .where("seq", "is not", null)
    .$narrowType<{ seq: number }>();

interface Stretch {
  after: number;
  until?: number;
  limit: number;
  /** A further condition on the rows, such as who may read them. */
  only?: Expression<boolean>;
}

async function readStretch(
  core: Pick<Core, "db">,
  { workspaceId, types, payload }: EventFilter,
  { after, until, limit, only }: Stretch,
  order: "asc" | "desc",
) {
  const end = Math.min(await latestSeq(core), until ?? Infinity);
  if (end <= after) return { events: [], end: after };
  let query = stamped(core)
    .where("seq", ">", after)
    .where("seq", "<=", end)
    .orderBy("seq", order)
    .limit(limit);
  if (workspaceId) query = query.where("workspace_id", "=", workspaceId);
  if (types) query = query.where(typeMatches(types, sql.ref("event_type")));
  if (payload) query = query.where(sql<boolean>`envelope->'payload' @> ${stringifyJson(payload)}`);
  if (only) query = query.where(only);
  const events: LoggedEvent[] = await query.execute();
  return { events, end };
}

/**
 * The events after a `seq`, oldest first. `next` is where to read on from: it also passes over what
 * the filter left out, so that no reader scans the same stretch twice.
 */
export async function readEvents(core: Pick<Core, "db">, filter: EventFilter, stretch: Stretch) {
  const { events, end } = await readStretch(core, filter, stretch, "asc");
  return { events, next: events.length === stretch.limit ? (events.at(-1)?.seq ?? end) : end };
}

/** The same, but the last that fit. */
export async function readLatestEvents(core: Pick<Core, "db">, filter: EventFilter, stretch: Stretch) {
  const { events, end } = await readStretch(core, filter, stretch, "desc");
  return { events: events.reverse(), next: end };
}

export const readEventsById = (
  core: Pick<Core, "db">,
  workspaceId: string,
  ids: string[],
  only?: Expression<boolean>,
): Promise<LoggedEvent[]> =>
  stamped(core)
    .where("workspace_id", "=", workspaceId)
    .where(sql<boolean>`event_id = any(${ids}::uuid[])`)
    .where(only ?? sql<boolean>`true`)
    .orderBy("seq")
    .execute();
