import { accessTypes } from "../access/event-types.ts";
import { agentTypes } from "../agents/event-types.ts";
import { configTypes } from "../config/event-types.ts";
import { deliveryTypes } from "../delivery/event-types.ts";
import { backboneTypes } from "../events/commands.ts";
import { feedbackTypes } from "../feedback/event-types.ts";
import { healthTypes } from "../health/event-types.ts";
import { robotTypes } from "../robots/event-types.ts";
import { executionTypes } from "../runs/event-types.ts";
import { taskTypes } from "../tasks/event-types.ts";
import { teamTypes } from "../teams/event-types.ts";

/** Each folder defines the types that it publishes; this only gathers them. */
export const BUILT_IN_TYPES = [
  backboneTypes,
  accessTypes,
  agentTypes,
  taskTypes,
  teamTypes,
  executionTypes,
  feedbackTypes,
  deliveryTypes,
  robotTypes,
  healthTypes,
  configTypes,
].flat();

declare module "../events/append.ts" {
  interface RegisteredTypes {
    builtIn: (typeof BUILT_IN_TYPES)[number]["type"];
  }
}
