import { closeSync, openSync } from "node:fs";
import { devNull } from "node:os";
import { deserialize, serialize, setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { Problem } from "../errors.ts";
import { functionFor, type Job, MAX_MEMORY_MB, MAX_RESULT_MB, type Outcome } from "./job.ts";

// What a library prints, or V8 as it runs out of memory, would reach the server's log unredacted.
// This comes before any thread starts, so that nothing else takes the descriptor in between.
for (const output of [1, 2]) {
  closeSync(output);
  openSync(devNull, "w");
}

// A job never yields, so only another thread can see that it has swollen or that its server has died.
const WATCHDOG = `setInterval(() => {
  if (process.ppid !== ${process.ppid} || process.memoryUsage.rss() > ${MAX_MEMORY_MB * 2 ** 20})
    process.kill(process.pid, "SIGKILL");
}, 50)`;
new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();

// Ctrl-C reaches the whole process group, and the server still has steps in hand to finish.
process.on("SIGINT", () => {});

// A pattern that backtracks too much is matched again in linear time, if it is of a kind that can be.
setFlagsFromString("--enable-experimental-regexp-engine-on-excessive-backtracks");

async function outcomeOf(job: Job): Promise<Outcome> {
  try {
    const work = await functionFor(job);
    // The job's time counts from here.
    await new Promise((resolve) => process.send?.("begun", resolve));
    return { value: await work(...job.args) };
  } catch (error) {
    if (!(error instanceof Problem)) return { error };
    return { problem: { status: error.status, code: error.code, message: error.message } };
  }
}

export default async function answer(job: Uint8Array): Promise<Uint8Array> {
  const bytes = serialize(await outcomeOf(deserialize(job)));
  return bytes.length > MAX_RESULT_MB * 2 ** 20 ? serialize({ oversized: true } satisfies Outcome) : bytes;
}
