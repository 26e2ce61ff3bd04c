import { batched } from "../db/batching.ts";
import { forbidden, invalid } from "../lib/errors.ts";
import { stringifyJson } from "../lib/json.ts";
import type { Publication } from "./append.ts";
import { markBridgeStart } from "./bridge-cursor.ts";
import type { Backbone } from "./commands.ts";
import { decodeEnvelope, type Envelope, Poison } from "./envelope.ts";
import { type Published, publishEvents } from "./publish.ts";
import { WATCHBILL } from "./registry.ts";

interface Publisher {
  userId: string;
  workspaceId: string;
  mayCommand: boolean;
}

function decode(body: unknown): Envelope {
  try {
    return decodeEnvelope(stringifyJson(body));
  } catch (error) {
    throw error instanceof Poison ? invalid({ code: "invalid_event", message: error.message }) : error;
  }
}

/** Gives the function that checks and stores what a user publishes. */
export function openIntake(backbone: Backbone): (publisher: Publisher, body: unknown) => Promise<Published> {
  let isFirst = true;
  const store = batched(200, async (publications: Publication[]) => {
    // A server that only serves the API may take events before any has started the bridge.
    if (isFirst && backbone.brokerUrl) await markBridgeStart(backbone);
    isFirst = false;
    return publishEvents(backbone, publications);
  });
  return async ({ userId, workspaceId, mayCommand }, body) => {
    const envelope = decode(body);
    const type = envelope.event_type;
    const definition = backbone.registry.find(type);
    if (definition?.owner === WATCHBILL)
      throw forbidden({
        code: "reserved_type",
        message: `Only Watchbill itself emits ${type}.`,
        fix: "Use a type of your own.",
      });
    if (definition?.kind === "command" && !mayCommand)
      throw forbidden({
        code: "operator_only",
        message: `Only an admin of the default workspace may publish ${type}.`,
      });
    const wrong = await definition?.check(envelope.payload, userId);
    if (wrong) throw invalid({ code: "invalid_payload", message: `This is not a valid ${type}. ${wrong}` });
    return store({ envelope, workspace_id: workspaceId, publisher: userId });
  };
}
