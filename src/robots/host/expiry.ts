import type { Core } from "../../db/core.ts";
import { actOnDue, DUE_BATCH } from "../../db/due.ts";
import { lockExecution } from "../../runs/transitions.ts";
import { cancelLocked } from "../control/runs.ts";
import { lockRobot } from "../definition/store.ts";
import { conversations } from "./conversations.ts";

const soonest = (core: Core) =>
  conversations(core).clearSelect().select(["id", "robot_id", "expires_at"]).orderBy("expires_at");

export const nextExpiry = async (core: Core) =>
  (await soonest(core).limit(1).executeTakeFirst())?.expires_at ?? null;

/** Deletes idle conversations, and cancels the requests that they left unconfirmed. */
export function expireConversations(core: Core): Promise<void> {
  const due = soonest(core).where("expires_at", "<=", core.clock.now()).limit(DUE_BATCH);
  return actOnDue(core, due, async (tx, { id, robot_id }) => {
    const robot = await lockRobot(tx, robot_id);
    const expired = await tx.db
      .deleteFrom("host_conversations")
      .where("id", "=", id)
      .where("expires_at", "<=", tx.now)
      .returning("execution_id")
      .executeTakeFirst();
    const execution = expired?.execution_id && (await lockExecution(tx, expired.execution_id));
    if (execution && execution.status === "confirming") await cancelLocked(tx, { robot, execution });
  });
}
