import { invalid } from "../lib/errors.ts";
import { createLog, type Log } from "../lib/log.ts";
import { tell } from "./output.ts";

const LEVELS = ["debug", "info", "warn", "error", "silent"];

/** One JSON line as a person would rather read it. */
function readable(line: string): void {
  const { time, level, msg, err, ...facts } = JSON.parse(line);
  const details = Object.entries({ ...facts, error: err?.message ?? facts.error })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  tell(
    [String(time).slice(11, 19), level === "info" ? "" : String(level).toUpperCase(), msg, ...details]
      .filter(Boolean)
      .join(" "),
  );
}

/** JSON lines, unless a person is watching. */
export function terminalLog(usualLevel: string): Log {
  const level = process.env.WATCHBILL_LOG || usualLevel;
  if (!LEVELS.includes(level))
    throw invalid({
      code: "bad_log_level",
      message: `WATCHBILL_LOG is "${level}".`,
      fix: `Use one of: ${LEVELS.join(", ")}.`,
    });
  return createLog(level, process.stderr.isTTY ? { write: readable } : process.stderr);
}
