import { type DestinationStream, type Logger, pino } from "pino";
import { redact } from "./redaction.ts";

export type Log = Logger;

/** JSON lines, on standard error unless told otherwise. */
export function createLog(level: string, destination: DestinationStream = process.stderr): Log {
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Libraries hang requests and their headers on errors, so only these fields are written.
      serializers: { err: (error: Error) => ({ message: error?.message, stack: error?.stack }) },
      hooks: { streamWrite: redact },
    },
    destination,
  );
}
