import { createRequire } from "node:module";
import { extname } from "node:path";
import { pathToFileURL } from "node:url";
import { deserialize, serialize } from "node:v8";
import pLimit from "p-limit";
import type { Tinypool } from "tinypool";
import { describeError, Problem } from "../errors.ts";
import { type Job, MAX_HEAP_MB, MAX_RESULT_MB, type Outcome, tooComplex } from "./job.ts";

const MAX_WORKERS = 3;
const IDLE_MS = 20_000;
/** For a worker to start and load its libraries, which is no fault of the input. */
const MAX_LOADING_MS = 60_000;

const EXTENSION = extname(import.meta.url);

/** The compiler renames the files in imports, but not those in URLs. */
export const runnable = (source: URL) => source.href.replace(/\.ts$/, EXTENSION);

async function startPool(): Promise<Tinypool> {
  const { Tinypool } = await import("tinypool");
  const loader =
    EXTENSION === ".ts" ? [`--import=${pathToFileURL(createRequire(import.meta.url).resolve("tsx"))}`] : [];
  const pool = new Tinypool({
    filename: runnable(new URL("./worker.ts", import.meta.url)),
    // Not threads: one that passes its heap limit in a large allocation aborts the whole process.
    runtime: "child_process",
    serialization: "advanced",
    execArgv: [`--max-old-space-size=${MAX_HEAP_MB}`, ...loader],
    env: {},
    minThreads: 0,
    maxThreads: MAX_WORKERS,
    idleTimeout: IDLE_MS,
  });
  // A worker died with no job in hand. The next job starts another.
  pool.on("error", () => {});
  return pool;
}

let pool: Promise<Tinypool> | undefined;
// Jobs queue here and not in the pool, so that their time counts from when a worker begins them.
const whenFree = pLimit(MAX_WORKERS);

export interface Limits {
  what: string;
  seconds: number;
  signal?: AbortSignal;
}

async function exchange(job: Job, { what, seconds, signal }: Limits): Promise<Uint8Array> {
  signal?.throwIfAborted();
  pool ??= startPool();
  const workers = await pool;
  // The real clock, since it measures the processor's work.
  const late = new AbortController();
  const failIn = (ms: number, error: () => Error) => setTimeout(() => late.abort(error()), ms);
  let timer = failIn(
    MAX_LOADING_MS,
    () => new Error("No worker could start in time. The machine is overloaded."),
  );
  function onBegun(): void {
    clearTimeout(timer);
    timer = failIn(seconds * 1000, () => tooComplex(what, `took more than ${seconds} s to process`));
  }
  try {
    // As bytes, because the pool copies a message twice on the main thread.
    return await workers.run(serialize(job), {
      signal: AbortSignal.any([late.signal, signal ?? []].flat()),
      channel: { postMessage: onBegun },
    });
  } catch (error) {
    signal?.throwIfAborted();
    late.signal.throwIfAborted();
    if (describeError(error) === "Worker exited unexpectedly")
      throw tooComplex(
        what,
        `ended its worker, most likely by needing more than ${MAX_HEAP_MB} MB of memory`,
      );
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

export async function runInWorker(job: Job, limits: Limits): Promise<unknown> {
  const outcome: Outcome = deserialize(await whenFree(exchange, job, limits));
  if ("problem" in outcome) throw new Problem(outcome.problem.status, outcome.problem);
  if ("oversized" in outcome) throw tooComplex(limits.what, `came to more than ${MAX_RESULT_MB} MB`);
  if ("error" in outcome) throw outcome.error;
  return outcome.value;
}
