import type { Core, Tx } from "../db/core.ts";

declare module "../db/database.ts" {
  interface Tables {
    /** The runs that a restore paused, as against those that a person did. */
    restored_runs: { execution_id: string };
  }
}

/** The executions that are still as a restore paused them. */
export const restoredRuns = (core: Core) =>
  core.db
    .selectFrom("executions")
    .where("id", "in", core.db.selectFrom("restored_runs").select("execution_id"))
    .where("status", "=", "paused");

export async function unmarkRestored(tx: Tx, executionId: string): Promise<void> {
  await tx.db.deleteFrom("restored_runs").where("execution_id", "=", executionId).execute();
}
