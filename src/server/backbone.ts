import { DEFAULT_WORKSPACE } from "../access/actor.ts";
import { BUILT_IN_TYPES } from "../api/event-types.ts";
import type { Core } from "../db/core.ts";
import { checkBrokerUrl } from "../events/broker-url.ts";
import { type Backbone, REGISTRY_REFRESHED, startCommandProcessor } from "../events/commands.ts";
import { createRegistry } from "../events/registry.ts";
import { loadSchemaFiles } from "../events/schema-files.ts";
import { FEEDBACK_ROUTER } from "../feedback/schema.ts";
import { describeError, invalid } from "../lib/errors.ts";
import type { Variables } from "../lib/variables.ts";
import type { Teardown } from "./teardown.ts";

/** The event backbone, with every publisher's types registered. */
export async function openBackbone(core: Core, variables: Variables): Promise<Backbone> {
  const brokerUrl = variables.AMQP_URL || undefined;
  const schemaFolder = variables.WATCHBILL_EVENT_SCHEMAS || undefined;
  if (brokerUrl) checkBrokerUrl(brokerUrl);
  const registry = createRegistry();
  registry.register(BUILT_IN_TYPES);
  await loadSchemaFiles(registry, schemaFolder).catch((error: unknown) => {
    throw invalid({
      code: "bad_event_schemas",
      message: `Cannot load the event schemas (${describeError(error)}).`,
      fix: "Mend that, or change WATCHBILL_EVENT_SCHEMAS.",
    });
  });
  core.signals.on(REGISTRY_REFRESHED, () =>
    loadSchemaFiles(registry, schemaFolder).catch((err: unknown) =>
      core.log.warn({ err }, "The event schemas were not reloaded."),
    ),
  );
  return { ...core, registry, workspaceId: DEFAULT_WORKSPACE, brokerUrl, schemaFolder };
}

/** Starts the bridge, if there is a broker, and the command processor. */
export async function startBackbone(backbone: Backbone, teardown: Teardown): Promise<void> {
  if (backbone.brokerUrl) {
    const { startBridge } = await import("../events/bridge.ts");
    teardown.add(
      "the bridge",
      (await startBridge({ ...backbone, url: backbone.brokerUrl, standingQueues: [FEEDBACK_ROUTER] })).stop,
    );
  }
  teardown.add("the command processor", (await startCommandProcessor(backbone)).stop);
}
