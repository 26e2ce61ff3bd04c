import { type Core, transact } from "../../db/core.ts";
import { lockExecution } from "../../runs/control.ts";
import { cancelLocked } from "../control/runs.ts";
import { lockRobot } from "../definition/store.ts";
import { conversations } from "./conversations.ts";

const soonest = (core: Core) =>
  conversations(core).clearSelect().select(["id", "robot_id", "expires_at"]).orderBy("expires_at");

export const nextExpiry = async (core: Core) =>
  (await soonest(core).limit(1).executeTakeFirst())?.expires_at ?? null;

/** Deletes idle conversations, and cancels the requests that they left unconfirmed. */
export async function expireConversations(core: Core): Promise<void> {
  for (const { id, robot_id } of await soonest(core)
    .where("expires_at", "<=", core.clock.now())
    .limit(200)
    .execute()) {
    await transact(core, async (tx) => {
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
}
