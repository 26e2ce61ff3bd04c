import type { Generated, Selectable } from "kysely";
import { inBulk } from "../../db/bulk.ts";
import { type Core, signalAfterCommit, type Tx } from "../../db/core.ts";
import { type Json, json } from "../../db/database.ts";
import { TIMER_SET } from "../../db/jobs/leases.ts";
import { liveSubscriptions } from "../../delivery/subscriptions.ts";
import { backoffMs, later } from "../../lib/clock.ts";
import { sameJson } from "../../lib/tree.ts";
import type { Execution } from "../../runs/store.ts";
import { inZoneOf } from "../definition/personal.ts";
import type { Robot } from "../definition/store.ts";
import { type ClockSpec, modeOf } from "./schema.ts";
import { firstSlot } from "./slots.ts";

/** A row changes only under its robot's lock. */
interface ScheduleTable {
  id: Generated<number>;
  robot_id: number;
  subscription_id: string | null;
  clock: Json<ClockSpec>;
  next_due_at: Date | null;
  /** When `next_due_at` was worked out, by the clock of the server that did so. */
  set_at: Date;
  /** Made while no clock was running, so it has no slots to miss until one starts. */
  dormant: Generated<boolean>;
  /** Slots skipped in a row. */
  skips: Generated<number>;
  /** A daemon's failed runs in a row. */
  failures: Generated<number>;
}

declare module "../../db/database.ts" {
  interface Tables {
    schedules: ScheduleTable;
  }
}

export type Schedule = Selectable<ScheduleTable>;

export const nextDue = ({ clock }: Core, next_due_at: Date | null) => ({ next_due_at, set_at: clock.now() });

const MAX_DAEMON_PAUSE_MS = 15 * 60_000;

/** The clock that a robot has slots on. A paused robot has them too, each with a receipt that says so. */
export function clockOf({ autonomous_mode, robot_config }: Robot["spec"]): ClockSpec | undefined {
  return autonomous_mode && robot_config.triggers.clock.enabled ? robot_config.clock : undefined;
}

/** What decides a clock's slots. */
function timing(clock: ClockSpec): unknown {
  const mode = modeOf(clock);
  const { tz, cron, times, days, every } = clock;
  return [mode, { cron: [tz, cron], times: [tz, times, days], interval: every, daemon: null }[mode]];
}

/** The robot's one clock, or a personal robot's clock for each subscriber, by subscription id. */
async function wantedClocks(tx: Tx, robot: Robot): Promise<Map<string | null, ClockSpec>> {
  const clock = clockOf(robot.spec);
  if (!clock) return new Map();
  if (!robot.spec.robot_config.per_subscriber) return new Map([[null, clock]]);
  const subscriptions = await liveSubscriptions(tx, robot.workspace_id)
    .where("robot_id", "=", robot.id)
    .execute();
  return new Map(subscriptions.map((subscription) => [subscription.id, inZoneOf(subscription, clock)]));
}

function scheduleColumns(tx: Tx, clock: ClockSpec, existing?: Schedule) {
  const pending = existing?.next_due_at;
  // A slot that has come due still runs. A daemon that waits out a pause need not wait any longer.
  const keepsPlace =
    existing &&
    ((pending && pending <= tx.now) ||
      (sameJson(timing(existing.clock), timing(clock)) && !(modeOf(clock) === "daemon" && pending)));
  return { clock: json(clock), ...nextDue(tx, keepsPlace ? (pending ?? null) : firstSlot(clock, tx.now)) };
}

/** Brings a locked robot's schedules in line with its settings and subscribers. An unchanged clock keeps its place. */
export async function syncSchedules(tx: Tx, robot: Robot): Promise<void> {
  const wanted = await wantedClocks(tx, robot);
  for (const existing of await tx.db
    .selectFrom("schedules")
    .selectAll()
    .where("robot_id", "=", robot.id)
    .execute()) {
    const clock = wanted.get(existing.subscription_id);
    wanted.delete(existing.subscription_id);
    if (!clock) await tx.db.deleteFrom("schedules").where("id", "=", existing.id).execute();
    else if (!sameJson(existing.clock, clock) || modeOf(clock) === "daemon")
      await tx.db
        .updateTable("schedules")
        .set(scheduleColumns(tx, clock, existing))
        .where("id", "=", existing.id)
        .execute();
  }
  await insertSchedules(tx, [[robot, wanted]]);
}

async function insertSchedules(tx: Tx, wanted: [Robot, Map<string | null, ClockSpec>][]): Promise<void> {
  const rows = wanted.flatMap(([robot, clocks]) =>
    [...clocks].map(([subscription_id, clock]) => ({
      robot_id: robot.id,
      subscription_id,
      ...scheduleColumns(tx, clock),
    })),
  );
  await inBulk(rows, (some) => tx.db.insertInto("schedules").values(some).execute());
  signalAfterCommit(tx, TIMER_SET);
}

/** `syncSchedules` for robots that have just been made. */
export async function addSchedules(tx: Tx, robots: Robot[]): Promise<void> {
  await insertSchedules(
    tx,
    await Promise.all(robots.map(async (robot) => [robot, await wantedClocks(tx, robot)])),
  );
}

/** Gives a daemon its next slot: a second after its run, or longer while its runs keep failing. */
export async function restartDaemon(tx: Tx, robot: Robot, ended: Execution): Promise<void> {
  const clock = clockOf(robot.spec);
  if (ended.trigger_type !== "clock" || !clock || modeOf(clock) !== "daemon") return;
  const schedule = await tx.db
    .selectFrom("schedules")
    .selectAll()
    .where("robot_id", "=", robot.id)
    .where("subscription_id", "is not distinct from", ended.subscription_id)
    .executeTakeFirst();
  if (!schedule) return;
  const failures = ended.status === "failed" ? schedule.failures + 1 : 0;
  const next = nextDue(tx, later(tx.now, backoffMs(failures + 1, MAX_DAEMON_PAUSE_MS)));
  await tx.db
    .updateTable("schedules")
    .set({ failures, ...next })
    .where("id", "=", schedule.id)
    .execute();
  signalAfterCommit(tx, TIMER_SET);
}

/** For a command that applies the config but fires no clock: the schedules that `work` makes lie dormant. */
export async function withDormantSchedules<T>(tx: Tx, work: () => Promise<T>): Promise<T> {
  const last = await tx.db
    .selectFrom("schedules")
    .select("id")
    .orderBy("id", "desc")
    .limit(1)
    .executeTakeFirst();
  const result = await work();
  await tx.db
    .updateTable("schedules")
    .set({ dormant: true })
    .where("id", ">", last?.id ?? 0)
    .execute();
  return result;
}

export async function startDormantSchedules(core: Core): Promise<void> {
  const dormant = await core.db
    .selectFrom("schedules")
    .select(["id", "clock"])
    .where("dormant", "=", true)
    .execute();
  for (const { id, clock } of dormant) {
    await core.db
      .updateTable("schedules")
      .set({ dormant: false, ...nextDue(core, firstSlot(clock, core.clock.now())) })
      .where("id", "=", id)
      .where("dormant", "=", true)
      .execute();
  }
}
