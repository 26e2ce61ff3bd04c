import { randomBytes } from "node:crypto";
import type { Generated, Selectable } from "kysely";
import { type Core, signalAfterCommit, type Tx } from "../../db/core.ts";
import { json, type Tables } from "../../db/database.ts";
import { TIMER_SET } from "../../db/jobs/leases.ts";
import type { Task } from "../../tasks/store.ts";
import { markWaiting } from "../../tasks/transitions.ts";
import type { ApprovalRequest } from "../approvals/schema.ts";
import { type Execution, reportExecution } from "../store.ts";

/** What a tool call waits for. The call has no result meanwhile, so the woken work comes to it again. */
export type NewWait = { call: string; matches?: string; deadline?: Date } & (
  | { kind: "approval"; request: ApprovalRequest }
  | { kind: "question"; request: { text: string; task_id: number | null } }
);

export interface Outcome {
  status: "approved" | "denied" | "answered" | "cancelled";
  /** A user's id. */
  settled_by?: string;
  /** The answer, or the reason for a decision. */
  note?: string;
}

declare module "../../db/database.ts" {
  interface Tables {
    waits: {
      id: string;
      workspace_id: string;
      execution_id: string;
      /** The task whose job waits, or null for the run's own job. */
      owner_task_id: number | null;
      /** Which start of that task it was. */
      owner_try: Generated<number>;
      call: string;
      kind: NewWait["kind"];
      /** What an outcome holds for, so that a yes fits nothing else. */
      matches: Generated<string>;
      request: Json<NewWait["request"]>;
      status: Generated<Outcome["status"] | "pending">;
      announced: Generated<boolean>;
      created_at: Date;
      deadline: Date | null;
      settled_at: Date | null;
      settled_by: string | null;
      note: string | null;
    };
  }
}

export type Wait = Omit<Selectable<Tables["waits"]>, "kind" | "request"> &
  (
    | Pick<Extract<NewWait, { kind: "approval" }>, "kind" | "request">
    | Pick<Extract<NewWait, { kind: "question" }>, "kind" | "request">
  );

const ID_PREFIXES = { approval: "apr", question: "qst" };

export const openWaits = (core: Core, executionId: string) =>
  core.db
    .selectFrom("waits")
    .selectAll()
    .where("execution_id", "=", executionId)
    .where("status", "=", "pending")
    .orderBy("created_at")
    .$castTo<Wait>();

/** What else changes as a wait opens or is settled. The log is widely read, so no arguments go into it. */
async function show(tx: Tx, execution: Execution, wait: Wait): Promise<void> {
  const isOpen = wait.status === "pending";
  if (wait.kind === "question") return markWaiting(tx, wait.request.task_id, isOpen);
  const change =
    wait.status === "approved" || wait.status === "denied" ? wait.status : isOpen ? "requested" : "cancelled";
  const payload = { approval_id: wait.id, tool: wait.request.tool, decided_by: wait.settled_by };
  reportExecution(tx, execution, `approval.${change}`, payload);
}

/** Records what a job of a locked execution waits for, unless it has before. */
export async function insertWaits(tx: Tx, execution: Execution, owner: Task | undefined, waits: NewWait[]) {
  const { id: execution_id, workspace_id } = execution;
  const rows = waits.map((wait) => {
    const id = `${ID_PREFIXES[wait.kind]}_${randomBytes(6).toString("hex")}`;
    return {
      ...wait,
      request: json(wait.request),
      id,
      workspace_id,
      execution_id,
      owner_task_id: owner?.id,
      owner_try: owner?.tries,
      created_at: tx.now,
    };
  });
  const added = await tx.db
    .insertInto("waits")
    .values(rows)
    .onConflict((asked) => asked.columns(["execution_id", "matches", "call"]).doNothing())
    .returningAll()
    .$castTo<Wait>()
    .execute();
  for (const wait of added) await show(tx, execution, wait);
  signalAfterCommit(tx, TIMER_SET);
}

/** The one way in which a wait ends. The first outcome stands. Gives those of `waits` that were still open. */
export async function settleWaits(tx: Tx, execution: Execution, waits: Pick<Wait, "id">[], outcome: Outcome) {
  if (waits.length === 0) return [];
  const settled = await tx.db
    .updateTable("waits")
    .set({ ...outcome, settled_at: tx.now })
    .where(
      "id",
      "in",
      waits.map(({ id }) => id),
    )
    .where("execution_id", "=", execution.id)
    .where("status", "=", "pending")
    .returningAll()
    .$castTo<Wait>()
    .execute();
  for (const wait of settled) await show(tx, execution, wait);
  return settled;
}

/** The open waits of which nobody has been told. The caller tells, in the same transaction. */
export const takeUnannounced = (tx: Tx, executionId: string) =>
  tx.db
    .updateTable("waits")
    .set({ announced: true })
    .where("execution_id", "=", executionId)
    .where("status", "=", "pending")
    .where("announced", "=", false)
    .returningAll()
    .$castTo<Wait>()
    .execute();
