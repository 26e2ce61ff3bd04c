import type { ExecutionKind } from "../../runs/worker/advance.ts";
import { lockRobot } from "../definition/store.ts";
import { settleRun, settleWait } from "./outcome.ts";
import { runPhases } from "./sequence.ts";

export const robotRuns: ExecutionKind = {
  work: runPhases,
  async aroundEnd(tx, { robot_id }, end) {
    if (robot_id === null) return end();
    // The robot's triggers and later ends wait for its lock, so every round trip under it counts.
    const [robot, ended] = await Promise.all([lockRobot(tx, robot_id), end()]);
    await settleRun(tx, robot, ended);
    return ended;
  },
  async aroundWait(tx, { robot_id }, wait) {
    if (robot_id === null) return wait();
    const robot = await lockRobot(tx, robot_id);
    const waiting = await wait();
    await settleWait(tx, robot, waiting);
    return waiting;
  },
};
