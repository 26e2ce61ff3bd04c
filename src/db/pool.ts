import pg from "pg";
import { parseJson } from "../lib/json.ts";
import { connectionSettings, requireWritable, setUpSession } from "./session.ts";
import { watchForSilence } from "./silence.ts";

const SERVER_SETTINGS = {
  statement_timeout: "60s",
  // A worker frozen inside a transaction would otherwise block its own takeover.
  idle_in_transaction_session_timeout: "5s",
  // A prepared statement keeps its plan, and a scan that suits a table today is ruinous once it has grown.
  enable_seqscan: "off",
  jit: "off",
};

const INT8_ARRAY = 1016;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.JSONB, parseJson);
types.setTypeParser(pg.types.builtins.JSON, parseJson);
types.setTypeParser(INT8_ARRAY, (text: string) => text.match(/-?\d+/g)?.map(Number) ?? []);

/** A lost connection fails its next query, which is where it is handled. */
const ignore = () => {};

/** Every connection of a server comes from one of these, so each has our settings and none is waited on for ever. */
export function createPool(url: string, max: number): pg.Pool {
  const silence = watchForSilence(url);
  const pool = new pg.Pool({
    ...connectionSettings(url),
    types,
    max,
    idleTimeoutMillis: 60_000,
    pipeline: true,
    async onConnect(client) {
      let pid: number | undefined;
      silence.watch(client.on("error", ignore), () => pid);
      pid = await setUpSession(client, SERVER_SETTINGS);
      await requireWritable(client);
    },
  });
  return pool
    .on("error", ignore)
    .on("acquire", silence.lent)
    .on("release", (_, client) => silence.returned(client));
}
