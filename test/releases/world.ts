import { startHttp, startReceiver } from "../support/http.ts";
import { scriptedModel } from "../support/model.ts";

/** The outside that a recorded install talks to. Its addresses change, so the config has them as variables. */
export async function startWorld(script, awayStatuses) {
  const world = {
    model: await scriptedModel(script),
    receiver: await startReceiver(),
    away: await startReceiver(awayStatuses),
    ledger: await startHttp(() => "Paid."),
  };
  const env = {
    MODEL_URL: world.model.url,
    RECEIVER_URL: world.receiver.url,
    AWAY_URL: world.away.url,
    LEDGER_URL: world.ledger.url,
  };
  return { ...world, env };
}

export const SENDER_SECRET = "the-sender's-secret-1";
export const APP_SECRET = "the-app's-secret-2";
