import { type Generated, type RawBuilder, sql } from "kysely";
import type { Core, Tx } from "../../db/core.ts";
import { later } from "../../lib/clock.ts";
import { toMs } from "../../lib/duration.ts";
import { valueAt } from "../../lib/tree.ts";
import type { ExecutionInput, TriggerType } from "../../runs/schema.ts";
import type { Execution } from "../../runs/store.ts";
import type { History, Memory, MemoryType, RobotConfig } from "../definition/schema.ts";
import type { Robot } from "../definition/store.ts";
import { digestOf } from "../triggers/match.ts";

declare module "../../db/database.ts" {
  interface Tables {
    memories: {
      id: Generated<number>;
      robot_id: number;
      subscription_id: string | null;
      execution_id: string;
      audience: string | null;
      type: MemoryType;
      content: string;
      tags: string[];
      created_at: Date;
    };
  }
}

type Learn = RobotConfig["learn"];

const MAX_RECALLED = 50;

const keptSince = (now: Date, { keep }: Learn) => (keep ? later(now, -keep * toMs("1d")) : new Date(0));

/** Whose past a run may read: its robot's, and for a personal robot only its subscriber's. */
export const samePast = ({ robot_id, subscription_id, settings }: Execution) =>
  sql<boolean>`robot_id = ${robot_id ?? settings.memory_of ?? null} and coalesce(subscription_id, '') = ${subscription_id ?? ""}`;

/** All of a robot's readers get what its clock runs report. */
const EVERYONE = "clock";

/** Whose result a run makes: everyone's, that of those whose events agree with its own, or only its asker's. */
export function audienceOf(history: History, trigger: TriggerType, { data }: ExecutionInput): string | null {
  if (trigger === "clock") return EVERYONE;
  if (trigger !== "event" || typeof history === "string") return null;
  const values = history.by.map((field) => valueAt(data, field) ?? "");
  // Two events that lack a field do not agree in it.
  return values.includes("") ? null : digestOf(history.by, values);
}

/** Conditions on the runs and notes that a run may be told of, one for each audience. */
function inSightOf({ audience, settings }: Execution): RawBuilder<boolean>[] {
  const history = settings.robot?.robot_config.history ?? "clock";
  if (history === "all") return [sql`true`];
  const audiences = history === "none" ? [] : [...new Set([EVERYONE, audience ?? EVERYONE])];
  return audiences.map((each) => sql`audience = ${each}`);
}

type PastRun = Pick<Execution, "id" | "started_at" | "quiet"> & { body: string | null };

/** The latest real, completed runs that meet any condition, newest first. Each is asked apart, to use an index. */
async function latestRuns(
  core: Core,
  execution: Execution,
  conditions: RawBuilder<boolean>[],
  limit: number,
) {
  const latest = (condition: RawBuilder<boolean>, quiet: boolean) => sql`(
    select id, created_at, started_at, quiet, outputs->'report'->>'body' as body from executions
    where ${samePast(execution)} and ${condition} and quiet = ${sql.lit(quiet)} and status = 'completed' and mode = 'standard'
    order by created_at desc, id desc limit ${sql.lit(quiet ? 1 : limit)})`;
  const each = conditions.flatMap((condition) => [latest(condition, false), latest(condition, true)]);
  if (each.length === 0) return [];
  const query = sql<PastRun>`${sql.join(each, sql` union all `)} order by created_at desc, id desc`;
  return (await query.execute(core.db)).rows;
}

/** The runs that this one may be told of: at least `limit` that reported, and the last that was quiet. */
export const pastRuns = (core: Core, execution: Execution, limit: number) =>
  latestRuns(core, execution, inSightOf(execution), limit);

/** The run from which the subscribers last heard, or had no need to. An answer in one chat is not that. */
export const lastSharedRun = async (core: Core, execution: Execution) =>
  (await latestRuns(core, execution, [sql`settings->'reply_to' is null`], 1))[0];

/** Newest first. */
export const recall = (core: Core, execution: Execution, learn: Learn) =>
  core.db
    .selectFrom("memories")
    .select(["type", "content", "created_at"])
    .where(samePast(execution))
    .where((eb) => eb.or(inSightOf(execution)))
    .where("created_at", ">=", keptSince(core.clock.now(), learn))
    .orderBy("id", "desc")
    .limit(MAX_RECALLED)
    .execute();

/** Stores what a run learned, and forgets what it says again or what is older than `learn.keep`. */
export async function remember(
  tx: Tx,
  execution: Execution,
  learn: Learn,
  memories: Memory[],
): Promise<void> {
  const { robot_id, subscription_id, audience, id } = execution;
  if (robot_id === null) return;
  const repeated = sql<boolean>`(audience is not distinct from ${audience} and content = any(${memories.map(({ content }) => content)}))`;
  await tx.db
    .deleteFrom("memories")
    .where(samePast(execution))
    .where((eb) => eb.or([eb("created_at", "<", keptSince(tx.now, learn)), repeated]))
    .execute();
  if (memories.length === 0) return;
  await tx.db
    .insertInto("memories")
    .values(
      memories.map((memory) => ({
        ...memory,
        robot_id,
        subscription_id,
        execution_id: id,
        audience,
        created_at: tx.now,
      })),
    )
    .execute();
}

/** All that a robot still remembers, newest first. */
export const memoriesOf = (core: Core, { id, spec }: Robot) =>
  core.db
    .selectFrom("memories")
    .select(["id", "type", "content", "tags", "execution_id", "created_at"])
    .where("robot_id", "=", id)
    .where("created_at", ">=", keptSince(core.clock.now(), spec.robot_config.learn))
    .orderBy("id", "desc");
