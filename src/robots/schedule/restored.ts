import type pg from "pg";
import { type ClockSpec, modeOf } from "./schema.ts";
import { dueSlots } from "./slots.ts";

// The server that a backup came from may have gone on afterwards. So nothing that was unfinished
// or due then may be done again until a person says so.

const PASSED_OVER = "A backup was restored, and this slot may have run after it was taken.";

interface DueSchedule {
  id: string;
  member_id: string;
  clock: ClockSpec;
  next_due_at: Date;
}

/**
 * A clock makes up for its latest due slot unless that has a receipt, so this gives it one. Gives
 * the robots concerned. A daemon has no slot to repeat: it simply goes on.
 */
export async function passOverDueSlots(client: pg.Client): Promise<string[]> {
  const now = new Date();
  const { rows } = await client.query<DueSchedule>(
    `select s.id, member_id, clock, next_due_at from schedules s join robots on robots.id = robot_id
     where not dormant and next_due_at <= $1 order by member_id`,
    [now],
  );
  const due = rows.filter(({ clock }) => modeOf(clock) !== "daemon");
  for (const { id, clock, next_due_at } of due) {
    const slot = dueSlots(clock, next_due_at, now).slots.at(-1) ?? next_due_at;
    await client.query(
      `insert into receipts (robot_id, subscription_id, trigger_type, key, due_at, outcome, reason)
       select robot_id, subscription_id, 'clock', $2, $3, 'missed', $4 from schedules where id = $1
       on conflict do nothing`,
      [id, slot.toISOString(), slot, PASSED_OVER],
    );
  }
  return [...new Set(due.map(({ member_id }) => member_id))];
}
