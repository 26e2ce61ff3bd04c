import { CompiledQuery } from "kysely";
import { escapeIdentifier } from "pg";
import { getConstructionPlans, PgBoss } from "pg-boss";
import { DatabaseUnavailable } from "../../lib/errors.ts";
import type { Log } from "../../lib/log.ts";
import { classify, preparedName } from "../connection.ts";
import { sendAhead, signalAfterCommit, type Tx } from "../core.ts";
import { createPool } from "../pool.ts";
import type { TableSet } from "../requirements.ts";
import type { LeasedTable } from "./leases.ts";

/** "Advance this row." Each leased table has a queue of its own name. */
export interface JobData {
  row: string | number;
}

export interface Jobs {
  boss: PgBoss;
  close(): Promise<void>;
}

export const jobsReady = (queue: LeasedTable) => `jobs.${queue}`;

// pg-boss's defaults take a minute to notice a dead worker, give up after two takeovers and
// restart a live job at 15 minutes. The row, not the job, decides when work has failed too often.
const QUEUE_OPTIONS = {
  heartbeatSeconds: 10,
  retryDelay: 0,
  retryLimit: 10_000,
  expireInSeconds: 14 * 86_400,
  retentionSeconds: 3650 * 86_400,
};

/** pg-boss's tables lie beside ours, so that an install needs only its own schema. */
export const JOB_TABLES: TableSet = {
  marker: "job_common",
  names: [...getConstructionPlans("own").matchAll(/CREATE TABLE own\.(\w+) \(/g)].map(
    ([, name = ""]) => name,
  ),
};

export async function openJobs(url: string, schema: string, queues: LeasedTable[], log: Log): Promise<Jobs> {
  // A pool of its own, so that heartbeats never queue behind the work that they keep alive.
  const pool = createPool(url, 4);
  // A text of several statements cannot be prepared.
  const executeSql = (text: string, values?: unknown[]) =>
    pool.query({ text, values, name: text.includes(";") ? undefined : preparedName(text) }).catch(classify);
  const boss = new PgBoss({
    db: { executeSql },
    schema: escapeIdentifier(schema),
    createSchema: false,
    allowSchemaCaseVariant: true,
    schedule: false,
    registerInstance: false,
    superviseIntervalSeconds: 2,
    monitorIntervalSeconds: 2,
    openTelemetry: { enabled: false },
  });
  boss.on("error", (err) =>
    log[err instanceof DatabaseUnavailable ? "debug" : "warn"]({ err }, "Job upkeep failed."),
  );
  const close = async () => {
    await boss.stop({ graceful: false }).catch(() => {});
    await pool.end();
  };
  try {
    await boss.start();
    for (const queue of queues) await boss.createQueue(queue, QUEUE_OPTIONS);
  } catch (error) {
    await close();
    throw error;
  }
  return { boss, close };
}

export async function enqueue(
  tx: Tx,
  queue: LeasedTable,
  job: JobData & { id: string; priority?: number },
): Promise<void> {
  const executeSql = (text: string, values?: unknown[]) =>
    sendAhead(tx, CompiledQuery.raw(text, values)).then(() => ({ rows: [] }));
  const options = { id: job.id, priority: job.priority ?? 0, db: { executeSql } };
  await tx.jobs.boss.send(queue, { row: job.row } satisfies JobData, options);
  signalAfterCommit(tx, jobsReady(queue));
}
