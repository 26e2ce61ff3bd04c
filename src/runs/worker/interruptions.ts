import type { Tx } from "../../db/core.ts";
import type { ApprovalRequest } from "../approvals/schema.ts";

/** A stated cause for failing. `cause` names its kind, so that a streak of them is told once. */
class Failure extends Error {
  override readonly cause: string;

  constructor(cause: string, message: string) {
    super(message);
    this.cause = cause;
  }
}

/** Fails the whole execution at once: its budget or its time is spent. */
export class RunFailure extends Failure {}

/** Fails one attempt at a task or phase. */
export class AttemptFailure extends Failure {
  /** Whether starting afresh could go better. */
  readonly worthRetrying: boolean;

  constructor(cause: string, message: string, worthRetrying = true) {
    super(cause, message);
    this.worthRetrying = worthRetrying;
  }
}

export interface NewQuestion {
  /** The tool call that asks. */
  call: string;
  task_id: number | null;
  text: string;
}

export interface WaitingFor {
  /** The whole execution waits for a person's answer, and gives up its slot. */
  question?: NewQuestion;
  /** The same, for a person's decision on each of these. */
  approvals?: ApprovalRequest[];
  until?: Date;
  /** Asked after the row is let go, under its lock, so that a wake-up cannot slip between. */
  isOver?(tx: Tx): Promise<boolean>;
}

/** Unwinds the work so that it holds no job. When woken it starts again from what is recorded. */
export class Waiting extends Error {
  readonly for: WaitingFor;

  constructor(waitingFor: WaitingFor) {
    super("waiting");
    this.for = waitingFor;
  }
}

/** Gives the work back for any worker to go on with. */
export const handBack = () => new Waiting({ isOver: async () => true });
