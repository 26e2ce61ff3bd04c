import type { Core } from "../../db/core.ts";
import { liveSubscriptions } from "../../delivery/subscriptions.ts";
import type { Robot } from "../definition/store.ts";

/** Whether anyone expects the robot's results, by its `deliver`, its own targets or a subscription. */
export const hasReaders = async (core: Core, { id, workspace_id }: Robot) =>
  Boolean(await liveSubscriptions(core, workspace_id).where("robot_id", "=", id).limit(1).executeTakeFirst());
