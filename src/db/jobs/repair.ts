import { sql } from "kysely";
import type { Core } from "../core.ts";
import { type LeasedTable, TIMER_SET } from "./leases.ts";

/** A backup holds no jobs, and neither does an upgraded database. The rows that they owned are woken anew. */
export async function wakeOrphans({ db, signals }: Pick<Core, "db" | "signals">, table: LeasedTable) {
  const { numAffectedRows } = await sql`
    update ${sql.table(table)} owned set job_id = null, wake_at = 'epoch'
    where job_id is not null and not exists (select from job where job.name = ${table} and job.id = owned.job_id)`.execute(
    db,
  );
  if (numAffectedRows) signals.send(TIMER_SET);
}

/** No job is ever timed for later, so these are from before the database's clock was set back, and would wait for it. */
export async function pullBackJobTimes({ db }: Pick<Core, "db">): Promise<undefined> {
  const future = sql`now() + interval '5 seconds'`;
  await sql`
    with watched as (update queue set monitor_claim_on = now() where monitor_claim_on > ${future})
    update job
    set start_after = least(start_after, now()), heartbeat_on = case when heartbeat_on is not null then now() end
    where state <= 'active' and greatest(start_after, heartbeat_on) > ${future}`.execute(db);
}
