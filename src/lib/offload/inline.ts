import { setImmediate as nextTurn } from "node:timers/promises";
import { type Context, createContext, Script } from "node:vm";
import pLimit from "p-limit";
import { errorCode } from "../errors.ts";
import { functionFor, type Job } from "./job.ts";

const MAX_INLINE_MS = 25;

// A script's timeout is the one way to interrupt the main thread, even inside a regular expression.
const script = new Script("call()");
let context: Context | undefined;
const inTurn = pLimit(1);

/** Tries a job on the main thread, one in each turn of the event loop. Gives nothing if it takes more than a moment. */
export async function tryInline(job: Job): Promise<{ value: unknown } | undefined> {
  const work = await functionFor(job);
  return inTurn(async () => {
    await nextTurn();
    context ??= createContext();
    context.call = () => work(...job.args);
    try {
      return { value: script.runInContext(context, { timeout: MAX_INLINE_MS }) };
    } catch (error) {
      if (errorCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
      throw error;
    } finally {
      context.call = undefined;
    }
  });
}
