// Chance alone may never put a safeguard to the test. Each of these does so every time, by holding
// the model's replies until the servers are just where the safeguard is needed.
import { setTimeout as sleep } from "node:timers/promises";
import { SPENDING, WORKERS } from "./workload.ts";

const serverOf = (fleet, { server }) => fleet.servers.find(({ name }) => name === server);

/** For each safeguard: an order, what is done to its run, and the count that rises without it. */
export const SCENARIOS = {
  /** A server is frozen in a call, and wakes with the reply while another is at work on its run. */
  fencing: {
    order: { kind: "plan", name: "order-staged-1", robot: "plan-fencing" },
    shows: ["runs lost", "recorded calls repeated"],
    async stage({ fleet, hold, place }) {
      const [first, later] = [hold(({ turn }) => turn === 0), hold(({ turn }) => turn === 2)];
      await place();
      const stale = await first;
      const frozen = serverOf(fleet, stale);
      frozen.signal("SIGSTOP");
      const current = await later;
      stale.release();
      frozen.signal("SIGCONT");
      // A fenced server shows nothing, so there is no sign to wait for: it is given time to do harm.
      await fetch(`${frozen.url}/healthz`);
      await sleep(3000);
      current.release();
    },
  },
  /** A server is killed when its run has made two writes. */
  journal: {
    order: { kind: "plan", name: "order-staged-2", robot: "plan-journal" },
    shows: ["recorded calls repeated"],
    async stage({ fleet, hold, place }) {
      const third = hold(({ turn }) => turn === 2);
      await place();
      const lost = await third;
      const resumed = hold(() => true);
      serverOf(fleet, lost).signal("SIGKILL");
      lost.release();
      (await resumed).release();
    },
  },
  /** Three workers want a call at once from a budget that has room for one. */
  reservations: {
    order: {
      kind: "spender",
      name: "order-staged-spender-3",
      robot: "spender-staged",
      budget: SPENDING.call / 2,
    },
    shows: ["budgets overshot by more than a call"],
    async stage({ hold, place }) {
      const calls = WORKERS.map((name) => hold(({ agent }) => agent === name));
      await place();
      await Promise.any(calls);
      await Promise.race([Promise.all(calls), sleep(5000)]);
      for (const held of calls) void held.then(({ release }) => release());
    },
  },
};
