import { sql } from "kysely";
import type { Tx } from "../db/core.ts";
import { wake } from "../db/jobs/leases.ts";
import { sameJson } from "../lib/tree.ts";
import { findChatUser } from "./chat-users.ts";
import { placeOf, recipientAt } from "./conversations.ts";
import { queueDelivery, queuedStatus, reportDelivery } from "./queue.ts";
import type { PersonalSettings } from "./schema.ts";
import type { Delivery, Subscription } from "./tables.ts";

/** Whether two entries of a personal robot have the settings of one person. A zone alone tells too little. */
export const haveSameSettings = (a: PersonalSettings, b: PersonalSettings | undefined) =>
  Object.keys(a).some((name) => name !== "tz") && sameJson(a, b);

/** Those of the candidates that may have what was meant for `former`. One person's results never pass to another. */
export async function successorsOf(tx: Tx, former: Subscription, candidates: Subscription[]) {
  if (!former.personal) return candidates.filter(({ personal }) => !personal);
  const owner = await findChatUser(tx, former.owner_user_id);
  return candidates.filter(
    ({ owner_user_id, declared_as, settings }) =>
      owner_user_id === owner?.user_id || (declared_as && haveSameSettings(former.settings, settings)),
  );
}

/** Whether the subscription, or another with its reader, has had this message or is about to. */
async function hasMessage(tx: Tx, target: Subscription, { id, execution_id, kind, content }: Delivery) {
  const twin = await tx.db
    .selectFrom("deliveries")
    .select("id")
    .where("id", "!=", id)
    .where("execution_id", "=", execution_id)
    .where("kind", "=", kind)
    .where(sql`content->>'text'`, "=", content.text)
    .where(sql<boolean>`(subscription_id = ${target.id} or status in ('pending', 'sent')
      and ${recipientAt(sql.ref("conversation_key"))} = ${recipientAt(target.conversation_key)})`)
    .executeTakeFirst();
  return twin !== undefined;
}

/** Queues an unsent delivery on a locked subscription, its own or another, in its old place in the order. */
export async function requeueDelivery(
  tx: Tx,
  { id }: Delivery,
  subscription: Subscription,
  status = queuedStatus(subscription),
): Promise<void> {
  const queued = await tx.db
    .updateTable("deliveries")
    .set({
      ...placeOf(subscription),
      subscription_id: subscription.id,
      status,
      failing_since: null,
      retry_at: null,
    })
    .where("id", "=", id)
    .returningAll()
    .executeTakeFirstOrThrow();
  reportDelivery(tx, status === "held" ? "held" : "queued", queued);
  await wake(tx, "subscriptions", subscription.id);
}

/** Sends an unsent delivery to each of these locked subscriptions that lacks it. Says whether any did. */
export async function forwardDelivery(tx: Tx, delivery: Delivery, targets: Subscription[]): Promise<boolean> {
  const { kind, execution_id, content, causes } = delivery;
  let isMoved = false;
  for (const target of targets) {
    if (await hasMessage(tx, target, delivery)) continue;
    await (isMoved
      ? queueDelivery(tx, target, { kind, execution_id, content, causes })
      : requeueDelivery(tx, delivery, target));
    isMoved = true;
  }
  return isMoved;
}
