import { sql } from "kysely";
import type { Core, Tx } from "../db/core.ts";
import { wake } from "../db/jobs/leases.ts";
import { forwardDelivery, successorsOf } from "./forwarding.ts";
import { cancelPauseNotice } from "./pauses.ts";
import { abandonDeliveries, moveDeliveries, reportDelivery } from "./queue.ts";
import { reportSubscription } from "./subscriptions.ts";
import type { Subscription } from "./tables.ts";

// The ways in which a locked subscription ends, and what each does with its unsent deliveries.

async function markDeleted(tx: Tx, subscription: Subscription, { retired = false } = {}): Promise<void> {
  await tx.db
    .updateTable("subscriptions")
    .set({ deleted_at: tx.now, retired })
    .where("id", "=", subscription.id)
    .execute();
  await cancelPauseNotice(tx, subscription.id);
  reportSubscription(tx, "deleted", subscription);
}

/** Somebody wants no more of it, so what is unsent is cancelled. Gives how many results that is. */
export async function deleteSubscription(tx: Tx, subscription: Subscription): Promise<number> {
  await markDeleted(tx, subscription);
  const its = sql<boolean>`subscription_id = ${subscription.id}`;
  const cancelled = await abandonDeliveries(tx, its, "cancelled", "Its subscription was removed.");
  return cancelled.filter(({ kind }) => kind === "result").length;
}

/** Its entry in the settings has given way to these. With none to follow, its results fail, and can be resent. */
export async function replaceSubscription(
  tx: Tx,
  former: Subscription,
  added: Subscription[],
): Promise<void> {
  await markDeleted(tx, former);
  const successors = await successorsOf(tx, former, added);
  const waiting = sql<boolean>`subscription_id = ${former.id} and status in ('pending', 'held')`;
  if (successors.length === 0) {
    const reason = "Its target was removed before it could be sent.";
    await abandonDeliveries(tx, sql`${waiting} and kind = 'result'`, "failed", reason);
    await abandonDeliveries(tx, waiting, "cancelled", reason);
    return;
  }
  const unsent = await tx.db.selectFrom("deliveries").selectAll().where(waiting).orderBy("number").execute();
  for (const delivery of unsent) await forwardDelivery(tx, delivery, successors);
  await abandonDeliveries(tx, waiting, "cancelled", "The new target gets this by another delivery.");
}

/** Its robot is retired, so it is put away with what it holds. */
export async function retireSubscription(tx: Tx, subscription: Subscription): Promise<void> {
  await markDeleted(tx, subscription, { retired: true });
  for (const held of await moveDeliveries(tx, subscription.id, ["pending"], "held"))
    reportDelivery(tx, "held", held);
}

/** Brings back the subscriptions that were retired with a locked robot. The active ones send what they held. */
export async function restoreSubscriptions(tx: Tx, robotId: number): Promise<void> {
  const restored = await tx.db
    .updateTable("subscriptions")
    .set({ deleted_at: null, retired: false })
    .where("robot_id", "=", robotId)
    .where(sql<boolean>`retired`)
    .returningAll()
    .execute();
  for (const subscription of restored) {
    reportSubscription(tx, "created", subscription);
    if (subscription.status === "paused") continue;
    await moveDeliveries(tx, subscription.id, ["held"], "pending");
    await wake(tx, "subscriptions", subscription.id);
  }
}

/** How many unsent results of each robot are on subscriptions that are gone. */
export async function countStrandedResults(
  core: Core,
  workspaceId: string,
): Promise<Map<string | null, number>> {
  const rows = await core.db
    .selectFrom("deliveries")
    .innerJoin("subscriptions", "subscriptions.id", "subscription_id")
    .select(["robot", sql<number>`count(*)`.as("count")])
    .where("subscriptions.workspace_id", "=", workspaceId)
    .where("deleted_at", "is not", null)
    .where(sql<boolean>`deliveries.status in ('held', 'failed') and kind = 'result'`)
    .groupBy("robot")
    .execute();
  return new Map(rows.map(({ robot, count }) => [robot, count]));
}
