import { sql } from "kysely";
import type { Tx } from "../../db/core.ts";
import { groupBy } from "../../lib/collections.ts";
import { textsSent } from "../../loop/conversation.ts";
import { READ_RESULT } from "../../loop/whole-texts.ts";
import { mayChange } from "../../runs/policy.ts";
import type { Execution } from "../../runs/store.ts";
import { isFeed } from "../../tasks/schema.ts";
import { readPlan } from "../../tasks/store.ts";
import { agentsAfter } from "./plan.ts";
import { markSeen, noteFeed, takeReadings } from "./store.ts";

/** All that was sent to the models whose work the result rests on: the completed tasks', and its writer's. */
async function shownToModels(tx: Tx, { id }: Execution): Promise<string> {
  const rows = await tx.db
    .selectFrom("transcript_entries as e")
    .leftJoin("tasks", "tasks.id", "e.task_id")
    .select(["e.transcript", "e.entry"])
    .where("e.execution_id", "=", id)
    .where(sql<boolean>`coalesce(tasks.status = 'completed', e.transcript like 'delivery%')`)
    .where(sql<boolean>`coalesce(e.entry->>'tool', ${READ_RESULT}) = ${READ_RESULT}`)
    .orderBy("e.position")
    .execute();
  const transcripts = [...groupBy(rows, ({ transcript }) => transcript).values()];
  return transcripts.flatMap((each) => textsSent(each.map(({ entry }) => entry))).join("\n");
}

/** Keeps what a locked robot's run has read of its feeds, in the transaction that ends it. */
export async function settleFeeds(tx: Tx, execution: Execution): Promise<void> {
  const { settings, status, outputs } = execution;
  if (!settings.robot?.robot_config.plan?.some(isFeed) || !mayChange(execution, "workspace")) return;
  const plan = await readPlan(tx, execution.id);
  const readings = await takeReadings(
    tx,
    plan.map(({ id }) => id),
  );
  // An answer in one chat reaches no subscriber, who would then never hear of these entries.
  const counts = status === "completed" && !settings.reply_to;
  const hasEntries = readings.some(({ reading }) => reading.offered.length > 0);
  const shown = counts && hasEntries ? await shownToModels(tx, execution) : "";
  for (const { task_id, reading } of readings) {
    for (const feed of reading.feeds) await noteFeed(tx, execution, feed, counts);
    if (!counts) continue;
    // With no agent to read them, they go to the readers as they are.
    const goesOut = plan.some((task) => task.id === task_id && agentsAfter(plan, task).length === 0);
    const reported = (goesOut && outputs.report?.body) || "";
    const had = reading.offered.filter(({ text }) => shown.includes(text) || reported.includes(text));
    await markSeen(tx, execution, [...reading.passed, ...had.map(({ key }) => key)]);
  }
}
