import { z } from "zod";
import type { Tx } from "../../db/core.ts";
import { section } from "../../lib/prose.ts";
import { shorten } from "../../lib/text.ts";
import { AttemptFailure } from "../../loop/interruptions.ts";
import { askForJson } from "../../runs/agent/structured.ts";
import { mayChange } from "../../runs/policy.ts";
import { provenanceOf } from "../../runs/store.ts";
import { showProgress } from "../../runs/transitions.ts";
import { save, saveDerived } from "../../runs/worker/saving.ts";
import { dropTasks } from "../../tasks/plan.ts";
import { describeTask, isForAgents, needsValidation, type Validation } from "../../tasks/schema.ts";
import {
  attempting,
  endedWith,
  isOpen,
  storeAttempt,
  type Task,
  type TaskOutcome,
} from "../../tasks/store.ts";
import { lastSharedRun } from "../memory/past.ts";
import { type Duty, ownStep, placeholder } from "./duty.ts";
import { attemptKey, describeDemands, describeResults, EXECUTORS } from "./executors.ts";

const PASS_MARK = 0.6;

const Score = z.object({
  issues: z.array(z.string()).default([]),
  suggestions: z.array(z.string()).default([]),
  score: z
    .number()
    .refine((score) => score >= 0 && score <= 1, "The score must be from 0 to 1.")
    .describe("From 0 to 1."),
});

async function validate(duty: Duty, task: Task, output: string): Promise<Validation> {
  const material = [
    describeResults(duty.tasks),
    section("task", describeDemands(task)),
    section("output", output || "(empty)"),
  ];
  const step = {
    ...ownStep(duty, "validation", ...material, "Judge the output."),
    key: `${attemptKey(task)}/validation`,
    taskId: task.id,
  };
  const verdict = await askForJson(duty.run, { ...step, name: "verdict" }, Score);
  return { ...verdict, passed: verdict.score >= PASS_MARK };
}

async function attempt(duty: Duty, task: Task): Promise<TaskOutcome & { worthRetrying?: boolean }> {
  const { executor_type, executor_id } = task.spec;
  if (duty.dry)
    return {
      output: placeholder(
        `The ${executor_type} "${executor_id}" was not called for: ${describeTask(task.spec)}`,
      ),
    };
  let output: string | undefined;
  try {
    const { text, quiet, gaps } = await EXECUTORS[executor_type](duty, task);
    output = text;
    if (quiet || !needsValidation(task.spec)) return { output, quiet, gaps };
    const validation = await validate(duty, task, output);
    if (validation.passed) return { output, gaps, validation };
    const error =
      `The output scored ${validation.score} and needs ${PASS_MARK}. ${validation.issues.join(" ")}`.trim();
    return { output, validation, error, error_cause: "task.validation", worthRetrying: true };
  } catch (error) {
    if (!(error instanceof AttemptFailure)) throw error;
    return {
      output,
      error: shorten(error.message, 2000),
      error_cause: error.cause,
      worthRetrying: error.worthRetrying,
    };
  }
}

/**
 * Whether every watched output so far equals the last completed run's. A watched task that comes
 * before the next agent still gets its turn, or a change in it would never be reported.
 */
async function isUnchanged({ run, tasks }: Duty, current: Task, outcome: TaskOutcome): Promise<boolean> {
  if (!current.spec.skip_if_unchanged || outcome.error !== undefined || !mayChange(run.execution, "outside"))
    return false;
  // Whoever asks in a chat wants an answer, changed or not.
  if (run.execution.settings.reply_to) return false;
  const following = tasks.find(
    (task) => task.position > current.position && (task.spec.skip_if_unchanged || isForAgents(task.spec)),
  );
  if (following?.spec.skip_if_unchanged || tasks.some(({ status }) => status === "failed")) return false;
  const last = await lastSharedRun(run, run.execution);
  if (!last) return false;
  const before = await run.db
    .selectFrom("tasks")
    .select(["key", "output", "status"])
    .where("execution_id", "=", last.id)
    .execute();
  // If that run could not act on what it read, this one must.
  if (before.some(({ status }) => status === "failed")) return false;
  return tasks
    .filter((task) => task.spec.skip_if_unchanged && task.position <= current.position)
    .every((task) =>
      before.some(
        ({ key, output }) =>
          key === task.key && output === (task.id === current.id ? outcome.output : task.output),
      ),
    );
}

/** Begins an attempt at a task, in a transaction that holds its execution. */
export async function beginAttempt(
  tx: Tx,
  { run, tasks }: Pick<Duty, "run" | "tasks">,
  task: Task,
  last?: TaskOutcome,
) {
  const begun = attempting(task, tx.now, last);
  await showProgress(tx, run.execution.id, {
    index: tasks.findIndex(({ id }) => id === task.id),
    total: tasks.length,
    description: shorten(describeTask(task.spec), 500),
  });
  await storeAttempt(tx, begun, provenanceOf(run.execution));
  return begun;
}

/** The tasks that a quiet one skips. The next watched task starts afresh, and a person's is always done. */
function stoppedBy(gate: Task, plan: Task[]): Task[] {
  const { stop_if_quiet, skip_if_unchanged } = gate.spec;
  if (!stop_if_quiet && !skip_if_unchanged) return [];
  const later = plan.filter((task) => task !== gate && isOpen(task) && task.source !== "human");
  const nextWatched = skip_if_unchanged ? later.findIndex(({ spec }) => spec.skip_if_unchanged) : -1;
  return nextWatched < 0 ? later : later.slice(0, nextWatched);
}

/** Does an open task, and gives the tasks that have ended by that: itself, and any that it stops. */
async function runTask(duty: Duty, open: Task): Promise<Task[]> {
  const { run } = duty;
  const begin = (task: Task, last?: TaskOutcome) => save(run, {}, (tx) => beginAttempt(tx, duty, task, last));
  const mostAttempts = open.spec.executor_type === "assistant" ? open.spec.max_attempts : 1;

  let task = open.status === "pending" ? await begin(open) : open;
  let outcome = await attempt(duty, task);
  while (outcome.worthRetrying && task.tries < mostAttempts) {
    task = await begin(task, outcome);
    outcome = await attempt(duty, task);
  }
  const quiet = outcome.quiet || (await isUnchanged(duty, task, outcome));
  const ended = endedWith(task, run.clock.now(), { ...outcome, quiet });
  const stopped = quiet ? stoppedBy(open, duty.tasks) : [];
  async function store(tx: Tx) {
    await storeAttempt(tx, ended, provenanceOf(run.execution));
    await dropTasks(tx, stopped, "skipped", provenanceOf(run.execution));
  }
  // A success follows from the transcript. A failure, such as a timeout, may not.
  if (ended.status === "completed") saveDerived(run, {}, store);
  else await save(run, {}, store);
  return [
    ended,
    ...stopped.map((each) => ({ ...each, status: "skipped" as const, ended_at: ended.ended_at })),
  ];
}

/** Runs the plan in order. A failed task stops no later one, but some task must succeed. */
export async function runTasks(duty: Duty): Promise<void> {
  for (let task = duty.tasks.find(isOpen); task; task = duty.tasks.find(isOpen)) {
    const ended = await runTask(duty, task);
    duty.tasks = duty.tasks.map((each) => ended.find(({ id }) => id === each.id) ?? each);
  }
  const failed = duty.tasks.filter(({ status }) => status === "failed");
  const [first] = failed;
  if (!first || duty.tasks.some(({ status }) => status === "completed")) return;
  const error =
    failed.length > 1
      ? `All ${failed.length} tasks failed. ${first.key}: ${first.error}`
      : (first.error ?? "");
  throw new AttemptFailure(first.error_cause ?? "task", error);
}
