import { sql } from "kysely";
import { batchedByServer } from "../../db/batching.ts";
import type { Core } from "../../db/core.ts";
import { type Db, json } from "../../db/database.ts";
import { DatabaseUnavailable } from "../../lib/errors.ts";
import type { Entry } from "../../loop/entries.ts";
import type { Execution } from "../store.ts";

export type Totals = Pick<Execution, "status" | "mail" | "input_tokens" | "output_tokens" | "usd" | "steps">;

/** One step of a run whose own job holds its execution. */
export interface Step {
  id: string;
  job_id: string;
  attempt: number;
  ran_ms: number;
  cost: { input: number; output: number; usd: number; steps: number };
  transcript: string;
  position: number;
  task_id: number | undefined;
  agent: string | undefined;
  entries: Entry[];
  at: Date;
}

const MAX_STEPS = 100;

/**
 * Fences, charges and records many runs' steps in one statement and one commit. It never waits for
 * a lock, so one frozen worker cannot hold up the rest.
 */
async function recordTogether(db: Db, steps: Step[]): Promise<(Totals | undefined)[]> {
  // A row can be updated only once in a statement.
  const firsts = new Map(steps.toReversed().map((step) => [step.id, step]));
  const given = [...firsts.values()].map(({ cost, ...step }) => ({ ...step, ...cost }));
  const { rows } = await sql<Totals & { id: string }>`
    with given as materialized (
      select * from jsonb_to_recordset(${json(given)}) as given (
        id text, job_id uuid, attempt int, ran_ms bigint, input bigint, output bigint, usd float, steps int,
        transcript text, position int, task_id bigint, agent text, entries jsonb, at timestamptz)
    ), free as materialized (
      select id from executions where id = any(${[...firsts.keys()]}) for no key update skip locked
    ), owned as (
      update executions as run
      set input_tokens = input_tokens + given.input, output_tokens = output_tokens + given.output, usd = run.usd + given.usd,
          steps = run.steps + given.steps, ran_ms = greatest(run.ran_ms, given.ran_ms),
          resumes = case when given.steps > 0 then 0 else resumes end, reserved_steps = 0
      from given
      where run.id = any(array(select id from free)) and run.id = given.id and run.job_id = given.job_id and run.attempt = given.attempt
      returning run.id, status, mail, input_tokens, output_tokens, run.usd, run.steps
    ), written as (
      insert into transcript_entries (execution_id, transcript, position, task_id, agent, entry, created_at)
      select id, transcript, position + number - 1, task_id, agent, entry, at
      from owned join given using (id), jsonb_array_elements(entries) with ordinality as added (entry, number)
      order by id, number
    )
    select * from owned`.execute(db);
  const totals = new Map(rows.map(({ id, ...row }) => [firsts.get(id), row]));
  return steps.map((step) => totals.get(step));
}

const record = batchedByServer(MAX_STEPS, recordTogether);

/**
 * Commits a step together with those of other runs that are ready at the same moment. Gives nothing
 * if it was left out, for its row was locked or its lease is lost; the caller then tries it alone.
 */
export function recordWithOthers(core: Core, step: Step): Promise<Totals | undefined> {
  return record(core, step).catch((err: unknown) => {
    if (err instanceof DatabaseUnavailable) throw err;
    // One run's bad entry must not fail the others; alone, it fails only its own.
    core.log.warn({ err, execution_id: step.id }, "Steps could not be committed together.");
    return undefined;
  });
}
