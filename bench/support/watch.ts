import { setTimeout as sleep } from "node:timers/promises";
import { percentile, report } from "./figures.ts";

export async function timed(work) {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

/** Does `step` again and again until `work` is over, and gives how long each took. */
export async function timeDuring(work, pauseMs, step) {
  let isOver = false;
  const over = work.finally(() => {
    isOver = true;
  });
  const steps = [];
  // None waits for the one before, or a stall would count as a single slow answer.
  while (!isOver) {
    steps.push(timed(step));
    await sleep(pauseMs);
  }
  await over;
  return Promise.all(steps);
}

export async function watchHealth(server, work) {
  let failures = 0;
  const ask = () =>
    fetch(`${server.url}/healthz`)
      .then(async (response) => (await response.text()) && response.ok)
      .catch(() => false);
  const times = await timeDuring(work, 20, async () => (await ask()) || failures++);
  report("  /healthz meanwhile, 99th percentile", [percentile(times, 0.99)], "ms");
  if (failures > 0) console.log(`    ${failures} of ${times.length} answers were not 200`);
}
