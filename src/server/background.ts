import { handleMessage } from "../chat-commands/index.ts";
import type { Core } from "../db/core.ts";
import { type LeasedTable, nextWakeTime, TIMER_SET, wakeDue } from "../db/jobs/leases.ts";
import { startWorker } from "../db/jobs/worker.ts";
import { RECONNECTED } from "../db/signals.ts";
import { delegatedTasks } from "../delegation/kind.ts";
import { topologyRuns } from "../delegation/topology-runs.ts";
import { advanceSubscription } from "../delivery/sender.ts";
import { feedbackRuns } from "../feedback/run.ts";
import { startAnnouncing } from "../health/announcements.ts";
import { advanceInbox } from "../inbound/inbox.ts";
import { DatabaseUnavailable } from "../lib/errors.ts";
import { type Repeating, repeat } from "../lib/repeat.ts";
import { denyOverdueApprovals, nextApprovalTimeout } from "../robots/control/approvals.ts";
import { expireConversations, nextExpiry } from "../robots/host/expiry.ts";
import { hostTurns } from "../robots/host/kind.ts";
import { robotRuns } from "../robots/phases/kind.ts";
import { fireDueSlots, nextSlotTime } from "../robots/schedule/clock.ts";
import { nextPlannedTime, releasePlannedRuns } from "../robots/schedule/planned.ts";
import { startDormantSchedules } from "../robots/schedule/schedules.ts";
import { advance } from "../runs/worker/advance.ts";
import type { Engine } from "../runs/worker/run.ts";

export const LEASED_TABLES: LeasedTable[] = ["executions", "tasks", "subscriptions", "inboxes"];

/** How long a stopping server waits for the model and tool calls in hand. */
const GRACE_MS = 60_000;
/** Well above the 2,000 subscriptions of one robot, all of which may be waiting for an answer. */
const SENDS_AT_ONCE = 5000;
const CHATS_AT_ONCE = 100;

/** Starts working jobs, and gives a function that lets current steps finish and then stops. */
export function startWorkers(engine: Engine, runsAtOnce: number): () => Promise<void> {
  const runs = { chat: hostTurns, robot: robotRuns, feedback: feedbackRuns, topology: topologyRuns };
  const job = { slots: runsAtOnce, advance: advance(engine, { runs, tasks: delegatedTasks }) };
  const workers = [
    startWorker<"tasks">(engine, { ...job, table: "tasks" }),
    startWorker<"executions">(engine, { ...job, table: "executions" }),
    startWorker(engine, {
      table: "subscriptions",
      slots: SENDS_AT_ONCE,
      advance: advanceSubscription(engine),
    }),
    startWorker(engine, {
      table: "inboxes",
      slots: CHATS_AT_ONCE,
      advance: advanceInbox(engine, handleMessage),
    }),
  ];
  return async () => void (await Promise.all(workers.map((worker) => worker.stop(GRACE_MS))));
}

/** Times that are kept in rows: the soonest, and what is done once it has come. */
interface Timer {
  next(core: Core): Promise<Date | null>;
  act(core: Core): Promise<void>;
}

const TIMERS: Timer[] = [
  ...LEASED_TABLES.map(
    (table): Timer => ({ next: (core) => nextWakeTime(core, table), act: (core) => wakeDue(core, table) }),
  ),
  { next: nextPlannedTime, act: releasePlannedRuns },
  { next: nextApprovalTimeout, act: denyOverdueApprovals },
  { next: nextExpiry, act: expireConversations },
];

const SLOTS: Timer = {
  next: (core) => startDormantSchedules(core).then(() => nextSlotTime(core)),
  act: fireDueSlots,
};

/** Gives the time that it found. A fault in one kind must not stop the others, least of all the clock. */
async function attend(core: Core, { next, act }: Timer): Promise<Date | null> {
  try {
    const due = await next(core);
    if (due && due <= core.clock.now()) await act(core);
    return due;
  } catch (err) {
    if (err instanceof DatabaseUnavailable) throw err;
    core.log.error({ err }, "Something that had come due failed, and will be tried again.");
    return null;
  }
}

/** Does what has come due: wakes waiting work and, if `firesClock`, starts scheduled runs and announces concerns. */
export function startTimekeeper(core: Core, firesClock: boolean): Repeating {
  const loop = repeat({ name: "timekeeper", clock: core.clock, log: core.log, everyMs: 1000 }, async () => {
    const upcoming: (Date | null)[] = [];
    for (const timer of firesClock ? [...TIMERS, SLOTS] : TIMERS) upcoming.push(await attend(core, timer));
    // A time that has passed asks for another pass at once, which finds the next.
    return upcoming.filter((time) => time !== null).sort((a, b) => a.getTime() - b.getTime())[0];
  });
  const listeners = [TIMER_SET, RECONNECTED].map((topic) => core.signals.on(topic, loop.nudge));
  // A loop of its own, so that a slow look at the robots' health delays no slot.
  const announcing = firesClock ? startAnnouncing(core) : undefined;
  return {
    nudge: () => loop.nudge().then(announcing?.nudge),
    async stop() {
      for (const stopListening of listeners) stopListening();
      await Promise.all([loop.stop(), announcing?.stop()]);
    },
  };
}
