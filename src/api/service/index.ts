import type { Engine } from "../../runs/worker/run.ts";
import { router } from "../http/routing.ts";
import { agentOperations } from "./agents.ts";
import { bindingOperations } from "./bindings.ts";
import { edgeOperations } from "./edges.ts";
import { nodeOperations } from "./nodes.ts";
import { cancelRun, mountTrigger } from "./runs.ts";
import { topologyOperations } from "./topologies.ts";

const OPERATIONS = [
  agentOperations,
  nodeOperations,
  topologyOperations,
  edgeOperations,
  bindingOperations,
  cancelRun,
];

/** The API that the op-stack-web client speaks. */
export function serviceRoutes(engine: Engine) {
  const routes = router();
  for (const mount of OPERATIONS.flat()) mount(routes, engine);
  mountTrigger(routes, engine);
  return routes;
}
