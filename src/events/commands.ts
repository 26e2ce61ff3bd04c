import { z } from "zod";
import { type Core, transact } from "../db/core.ts";
import { DatabaseUnavailable, describeError } from "../lib/errors.ts";
import { redact } from "../lib/redaction.ts";
import { rebuildLinks } from "./chain.ts";
import { consumeOn, QueueName } from "./consume.ts";
import { createEnvelope, deterministicId, type Envelope } from "./envelope.ts";
import { EventPattern } from "./pattern.ts";
import { knownIds } from "./publish.ts";
import { EVERY_WORKSPACE, replayToLog } from "./queues.ts";
import { latestSeq, readEvents } from "./read.ts";
import { COMMANDS, defineTypes, ownTypes, type Registry } from "./registry.ts";
import { loadSchemaFiles } from "./schema-files.ts";
import { logTransport } from "./transports/database.ts";

export interface Backbone extends Core {
  registry: Registry;
  /** The workspace that owns the broker and may give commands. */
  workspaceId: string;
  brokerUrl: string | undefined;
  schemaFolder: string | undefined;
}

/** One server has reloaded the schema files, and the others should too. */
export const REGISTRY_REFRESHED = "registry.refreshed";

const REPLAY_BATCH = 1000;

const Replay = z.object({
  queue: QueueName,
  after: z.int().min(0),
  until: z.int().min(0).nullish(),
  type: EventPattern.nullish(),
});

export const backboneTypes = [
  ...defineTypes(
    "bloodbank",
    ["bloodbank.correlation.rebuild", "bloodbank.registry.refresh"],
    z.object({}),
    "command",
  ),
  ...defineTypes("bloodbank", ["bloodbank.event.replay"], Replay, "command"),
  ...ownTypes("bloodbank.command", ["completed"], z.object({ command: z.string(), count: z.int() })),
  ...ownTypes("bloodbank.command", ["failed"], z.object({ command: z.string(), error: z.string() })),
];

async function replay(backbone: Backbone, payload: unknown): Promise<number> {
  const { workspaceId, brokerUrl, registry } = backbone;
  const { queue, after, until, type } = Replay.parse(payload);
  const end = Math.min(until ?? Infinity, await latestSeq(backbone));
  let count = 0;
  let cursor = after;
  do {
    const page = await readEvents(
      backbone,
      { workspaceId, types: type ? [type] : undefined },
      { after: cursor, until: end, limit: REPLAY_BATCH },
    );
    const events = page.events.filter(
      ({ envelope }) => registry.find(envelope.event_type)?.kind !== "command",
    );
    const onLog = await replayToLog(
      backbone,
      workspaceId,
      queue,
      events.map(({ seq }) => seq),
    );
    const onBroker =
      brokerUrl && onLog === undefined
        ? await (await import("./broker-queues.ts")).replayToBroker(
            brokerUrl,
            queue,
            events.map(({ envelope }) => envelope),
          )
        : undefined;
    const sent = onLog ?? onBroker;
    if (sent === undefined)
      throw new Error(`There is no queue ${queue}. Start its consumer once, which declares it.`);
    count += sent;
    cursor = page.next;
  } while (cursor < end);
  return count;
}

/** The whole list. Anything else that a service wants done is an event, which it consumes itself. */
const EFFECTS: Record<(typeof COMMANDS)[number], (backbone: Backbone, payload: unknown) => Promise<number>> =
  {
    "bloodbank.correlation.rebuild": (backbone) => transact(backbone, rebuildLinks),
    "bloodbank.event.replay": replay,
    async "bloodbank.registry.refresh"({ registry, schemaFolder, signals }) {
      const count = await loadSchemaFiles(registry, schemaFolder);
      signals.send(REGISTRY_REFRESHED);
      return count;
    },
  };

async function carryOut(backbone: Backbone, cause: Envelope): Promise<Envelope | undefined> {
  const command = cause.event_type as keyof typeof EFFECTS;
  const event_id = deterministicId("bloodbank.command.outcome", { command_id: cause.event_id });
  if ((await knownIds(backbone, backbone.workspaceId, [event_id])).size > 0) return undefined;
  const options = { event_id, cause, source: { app: "watchbill" } };
  try {
    return createEnvelope(
      "bloodbank.command.completed",
      { command, count: await EFFECTS[command](backbone, cause.payload) },
      options,
    );
  } catch (error) {
    if (error instanceof DatabaseUnavailable) throw error;
    return createEnvelope(
      "bloodbank.command.failed",
      { command, error: redact(describeError(error)) },
      options,
    );
  }
}

export const startCommandProcessor = (backbone: Backbone) =>
  consumeOn(logTransport(backbone, EVERY_WORKSPACE), {
    queue: "services.bloodbank.command_processor",
    types: COMMANDS,
    concurrency: 1,
    async handler(_, envelope, { workspace_id, publish }) {
      const outcome = workspace_id === backbone.workspaceId && (await carryOut(backbone, envelope));
      if (outcome) await publish(outcome);
    },
  });
