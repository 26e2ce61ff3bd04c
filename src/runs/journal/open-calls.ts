import { sql } from "kysely";
import { sendAhead, type Tx } from "../../db/core.ts";
import { json } from "../../db/database.ts";
import { inDoubt, WORK_STOPPED } from "../../loop/tool-step.ts";

/** Records, for a locked execution whose workers are shut out, that their calls in flight were sent. */
export async function closeOpenCalls(tx: Tx, executionId: string): Promise<void> {
  const result = {
    kind: "tool_result",
    output: inDoubt(WORK_STOPPED),
    is_error: true,
    outcome_unknown: true,
  };
  const closing = sql`
    with entries as (
      select transcript, position, task_id, agent, entry, max(position) over (partition by transcript) as last
      from transcript_entries where execution_id = ${executionId}
    ), latest as (
      select distinct on (transcript, entry->'call') * from entries where entry ? 'call'
      order by transcript, entry->'call', position desc
    )
    insert into transcript_entries (execution_id, transcript, position, task_id, agent, entry, created_at)
    select ${executionId}, transcript, last + row_number() over (partition by transcript order by position),
           task_id, agent, entry || ${json(result)}::jsonb, ${tx.now}
    from latest where entry->>'kind' = 'tool_started'`;
  await sendAhead(tx, closing.compile(tx.db));
}
