import { type Core, transact } from "../../db/core.ts";
import { admitQueued } from "../admission/quota.ts";
import { lockRobot } from "../definition/store.ts";

const planned = (core: Core) =>
  core.db.selectFrom("executions").where("plan_at", "is not", null).orderBy("plan_at");

export const nextPlannedTime = async (core: Core) =>
  (await planned(core).select("plan_at").limit(1).executeTakeFirst())?.plan_at ?? null;

/** Lets the runs whose `plan_at` has come join their robots' queues. */
export async function releasePlannedRuns(core: Core): Promise<void> {
  const due = await planned(core)
    .select(["id", "robot_id"])
    .where("plan_at", "<=", core.clock.now())
    .limit(200)
    .execute();
  for (const { id, robot_id } of due) {
    await transact(core, async (tx) => {
      const robot = robot_id === null ? undefined : await lockRobot(tx, robot_id);
      await tx.db
        .updateTable("executions")
        .set({ plan_at: null })
        .where("id", "=", id)
        .where("plan_at", "<=", tx.now)
        .execute();
      if (robot) await admitQueued(tx, robot);
    });
  }
}
