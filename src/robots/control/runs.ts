import { type Actor, requireAdmin } from "../../access/actor.ts";
import { type Core, type Tx, transact } from "../../db/core.ts";
import { conflict } from "../../lib/errors.ts";
import { recordDecision } from "../../runs/approvals/store.ts";
import { continueExecution, lockExecution, suspendExecution } from "../../runs/control.ts";
import { endExecution } from "../../runs/ending.ts";
import { unmarkRestored } from "../../runs/restored.ts";
import type { ExecutionStatus } from "../../runs/schema.ts";
import type { Execution } from "../../runs/store.ts";
import { NO_ANSWER, openQuestion, recordAnswer } from "../../runs/waits/questions.ts";
import { admitRun } from "../admission/admit.ts";
import { admitQueued, countSlots } from "../admission/quota.ts";
import { lockRobot, lockRobotFor, type Robot, requireWriter } from "../definition/store.ts";
import { getExecution } from "../history/runs.ts";
import { settleRun } from "../phases/outcome.ts";
import { handOverKeys } from "../triggers/repeats.ts";

/** An execution, named under its robot or by its id alone. */
export interface ExecutionName {
  id?: string;
  exec_id: string;
}

/** An execution and its robot, both locked. A preview or a topology's run has no robot. */
export interface Locked {
  robot: Robot | undefined;
  execution: Execution;
}

/** Locks an execution that the actor may change. */
export async function lockExecutionFor(
  tx: Tx,
  actor: Actor,
  { id, exec_id }: ExecutionName,
): Promise<Locked> {
  const named = id === undefined ? undefined : await lockRobotFor(tx, actor, id);
  const { robot_id } = await getExecution(tx, actor, named, exec_id);
  const robot = named ?? (robot_id === null ? undefined : await lockRobot(tx, robot_id));
  if (robot) requireWriter(actor, robot);
  else requireAdmin(actor, "change a run that belongs to no robot");
  return { robot, execution: await lockExecution(tx, exec_id) };
}

export const OPEN: ExecutionStatus[] = ["confirming", "pending", "running", "paused", "waiting"];

export function requireStatus({ id, status }: Execution, allowed: ExecutionStatus[], done: string): void {
  if (allowed.includes(status)) return;
  throw conflict({
    code: "wrong_status",
    message: `Execution ${id} is ${status}. Only one that is ${new Intl.ListFormat("en", { type: "disjunction" }).format(allowed)} can be ${done}.`,
  });
}

/** Lets an execution that holds no slot go on: at once if one is free, else from the queue. */
export async function letContinue(tx: Tx, { robot, execution }: Locked): Promise<Execution> {
  const isFull =
    robot !== undefined && (await countSlots(tx, robot.id)).held >= robot.spec.robot_config.quota.max;
  return continueExecution(tx, execution, { queued: isFull || execution.plan_at !== null });
}

export async function cancelLocked(tx: Tx, { robot, execution }: Locked): Promise<Execution> {
  requireStatus(execution, OPEN, "cancelled");
  const cancelled = await endExecution(tx, execution.id, { status: "cancelled" });
  if (robot) await settleRun(tx, robot, cancelled);
  return cancelled;
}

/**
 * Has an agent go on without the answer or the approval that `id` names, or with no `id` without
 * any that it waits for. Gives whether it did wait for one.
 */
async function stopWaiting(tx: Tx, execution: Execution, { userId }: Actor, id?: string): Promise<boolean> {
  const question = await openQuestion(tx, execution.id);
  const isMeant = question !== undefined && (id === undefined || id === question.id);
  if (isMeant) await recordAnswer(tx, question, NO_ANSWER);
  const reason = "the run was resumed without it";
  const denied = await recordDecision(tx, execution, { status: "denied", decided_by: userId, reason }, id);
  return isMeant || denied.length > 0;
}

const CONTROLS = {
  async pause(tx: Tx, { robot, execution }: Locked) {
    requireStatus(execution, ["pending", "running"], "paused");
    await suspendExecution(tx, execution.id, "paused");
    // A person has paused it now, so resuming all restored runs must leave it alone.
    await unmarkRestored(tx, execution.id);
    if (robot) await admitQueued(tx, robot);
  },
  async resume(tx: Tx, locked: Locked, actor: Actor) {
    const { execution } = locked;
    requireStatus(execution, ["paused", "waiting"], "resumed");
    if (execution.status === "waiting") await stopWaiting(tx, execution, actor);
    await letContinue(tx, locked);
  },
  cancel: cancelLocked,
};

export type Control = keyof typeof CONTROLS;

export const controlExecution = (core: Core, actor: Actor, name: ExecutionName, control: Control) =>
  transact(
    core,
    async (tx) => void (await CONTROLS[control](tx, await lockExecutionFor(tx, actor, name), actor)),
  );

/** Resumes an execution only if it is still stopped by `from`: `pause`, or a question's or an approval's id. */
export const resumeFrom = (core: Core, actor: Actor, name: ExecutionName, from: string) =>
  transact(core, async (tx) => {
    const locked = await lockExecutionFor(tx, actor, name);
    const { id, status } = locked.execution;
    const isStoppedBy =
      from === "pause"
        ? status === "paused"
        : status === "waiting" && (await stopWaiting(tx, locked.execution, actor, from));
    if (!isStoppedBy)
      throw conflict({
        code: "wait_passed",
        message: `Execution ${id} is ${status}, and not stopped by "${from}".`,
        fix: "Look at the run again: it may have gone on, or be waiting for something else.",
      });
    await letContinue(tx, locked);
  });

/** A new execution with the same input, under the robot's settings as they are now. */
export const retryExecution = (core: Core, actor: Actor, { id, exec_id }: Required<ExecutionName>) =>
  transact(core, async (tx) => {
    const robot = await lockRobotFor(tx, actor, id);
    const execution = await getExecution(tx, actor, robot, exec_id);
    requireStatus(execution, ["failed", "cancelled"], "retried");
    const { trigger_type: trigger, input, mode, locale, causes, subscription_id, settings } = execution;
    // Its result is still for the one subscriber, or the one chat, that the first was for.
    const subscription = subscription_id
      ? { id: subscription_id, settings: settings.subscriber ?? {}, locale }
      : undefined;
    const retry = await admitRun(tx, robot, {
      trigger,
      input,
      mode,
      locale,
      causes,
      subscription,
      replyTo: settings.reply_to,
    });
    if (!("refused" in retry)) await handOverKeys(tx, robot, execution, retry);
    return retry;
  });
