import { randomBytes } from "node:crypto";
import type { Generated, Selectable } from "kysely";
import { type Core, signalAfterCommit, type Tx } from "../../db/core.ts";
import type { Tables } from "../../db/database.ts";
import { type Lease, TIMER_SET, wake } from "../../db/jobs/leases.ts";
import { mayRun, suspendExecution } from "../control.ts";
import { type Execution, reportExecution } from "../store.ts";
import type { ApprovalRequest, ApprovalStatus } from "./schema.ts";

declare module "../../db/database.ts" {
  interface Tables {
    approvals: ApprovalRequest & {
      id: string;
      workspace_id: string;
      execution_id: string;
      status: Generated<ApprovalStatus>;
      /** Its notice is queued. */
      announced: Generated<boolean>;
      requested_at: Date;
      decided_at: Date | null;
      /** A user's id. Null if nobody decided. */
      decided_by: string | null;
      reason: string | null;
    };
  }
}

export type Approval = Selectable<Tables["approvals"]>;

export interface Decision {
  status: Exclude<ApprovalStatus, "pending">;
  decided_by?: string;
  reason?: string;
}

export const pendingApprovals = (core: Core, executionId: string) =>
  core.db
    .selectFrom("approvals")
    .selectAll()
    .where("execution_id", "=", executionId)
    .where("status", "=", "pending");

/** The log is read by the whole workspace and by other services, so the arguments stay out of it. */
function reportApproval(tx: Tx, execution: Execution, { id, tool, status, decided_by }: Approval): void {
  const change = status === "pending" ? "requested" : status;
  reportExecution(tx, execution, `approval.${change}`, { approval_id: id, tool, decided_by });
}

/**
 * Makes a locked execution wait for a person, as the worker of `lease` lets go. If it has been
 * paused meanwhile, nobody is asked until it is resumed and comes to the same calls again.
 */
export async function requestApprovals(
  tx: Tx,
  execution: Execution,
  lease: Lease,
  requests: ApprovalRequest[],
): Promise<Execution> {
  const { id: execution_id, workspace_id, status } = execution;
  if (!mayRun(execution) && status !== "waiting") return execution;
  const rows = requests.map((request) => {
    const id = `apr_${randomBytes(6).toString("hex")}`;
    return { ...request, id, workspace_id, execution_id, requested_at: tx.now };
  });
  const added = await tx.db
    .insertInto("approvals")
    .values(rows)
    .onConflict((asked) => asked.columns(["execution_id", "fingerprint", "call"]).doNothing())
    .returningAll()
    .execute();
  for (const approval of added) reportApproval(tx, execution, approval);
  signalAfterCommit(tx, TIMER_SET);

  const open = await pendingApprovals(tx, execution_id).executeTakeFirst();
  if (!open) await wake(tx, lease.table, lease.row);
  if (!open || status === "waiting") return execution;
  return suspendExecution(tx, execution_id, "waiting", { approval_id: open.id });
}

/** Decides one of a locked execution's open requests, or with no `id` all of them. */
export async function recordDecision(tx: Tx, execution: Execution, decision: Decision, id?: string) {
  const decided = await tx.db
    .updateTable("approvals")
    .set({ ...decision, decided_at: tx.now })
    .where("execution_id", "=", execution.id)
    .where("status", "=", "pending")
    .$if(id !== undefined, (query) => query.where("id", "=", id ?? ""))
    .returningAll()
    .execute();
  for (const approval of decided) reportApproval(tx, execution, approval);
  return decided;
}

/** The open requests of which nobody has been told. The caller tells, in the same transaction. */
export const takeUnannounced = (tx: Tx, executionId: string): Promise<Approval[]> =>
  tx.db
    .updateTable("approvals")
    .set({ announced: true })
    .where("execution_id", "=", executionId)
    .where("status", "=", "pending")
    .where("announced", "=", false)
    .returningAll()
    .execute();
