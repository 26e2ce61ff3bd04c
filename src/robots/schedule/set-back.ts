import type { Core, Tx } from "../../db/core.ts";
import { actOnDue, DUE_BATCH } from "../../db/due.ts";
import { later } from "../../lib/clock.ts";
import { toMs } from "../../lib/duration.ts";
import { lockRobot } from "../definition/store.ts";
import { hasReceipt } from "../triggers/receipts.ts";
import { nextDue, type Schedule } from "./schedules.ts";
import { modeOf } from "./schema.ts";
import { firstSlot } from "./slots.ts";

/** Servers' clocks may differ by this much without one undoing what another has set. */
const SKEW_MS = 1000;

/** The furthest off that a schedule's next slot can rightly be. */
async function latestSlot(tx: Tx, schedule: Schedule): Promise<Date | null> {
  const { clock } = schedule;
  if (modeOf(clock) !== "interval") return firstSlot(clock, tx.now);
  let slot = later(tx.now, toMs(clock.every ?? ""));
  // In step with the slots that have run, it would find each of its own taken.
  while (await hasReceipt(tx, schedule, slot.toISOString())) slot = later(slot, -1);
  return slot;
}

async function pullBack(tx: Tx, { id, robot_id }: Pick<Schedule, "id" | "robot_id">): Promise<void> {
  await lockRobot(tx, robot_id);
  const schedule = await tx.db.selectFrom("schedules").selectAll().where("id", "=", id).executeTakeFirst();
  if (!schedule) return;
  const { next_due_at } = schedule;
  const latest = await latestSlot(tx, schedule);
  const next = next_due_at && latest && latest < next_due_at ? latest : next_due_at;
  await tx.db.updateTable("schedules").set(nextDue(tx, next)).where("id", "=", id).execute();
}

/** A slot that was worked out at a time yet to come was set by a clock that ran fast, and is too far off. */
export function pullBackSchedules(core: Core): Promise<void> {
  const setTooLate = core.db
    .selectFrom("schedules")
    .select(["id", "robot_id"])
    .where("set_at", ">", later(core.clock.now(), SKEW_MS))
    .limit(DUE_BATCH);
  return actOnDue(core, setTooLate, pullBack);
}
