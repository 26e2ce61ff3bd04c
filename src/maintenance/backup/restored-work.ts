import type pg from "pg";
import { type ClockSpec, modeOf } from "../../robots/schedule/schema.ts";
import { dueSlots } from "../../robots/schedule/slots.ts";

// The server that a backup came from may have gone on afterwards. So nothing that was unfinished
// or due then may be done again until a person says so.

/** Pauses the runs that could have gone on, and gives their number. One planned for later cannot have. */
export async function pauseUnfinishedRuns(client: pg.Client, madeAt: string): Promise<number> {
  await client.query(`
    with paused as (
      update executions set status = 'paused', paused_at = now(), queued = false, wake_at = null
      where status in ('pending', 'running', 'waiting') and (plan_at is null or plan_at <= now())
      returning id)
    insert into restored_runs select id from paused on conflict do nothing`);
  // Nobody could decide while it lay in the backup, so that time does not count.
  await client.query(
    "update waits set deadline = deadline + greatest(now() - $1::timestamptz, '0') where status = 'pending'",
    [madeAt],
  );
  return (
    await client.query(
      "select count(*)::int from restored_runs join executions on id = execution_id where status = 'paused'",
    )
  ).rows[0].count;
}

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
