// Judges the drill by what the outside saw. Only the receipts are Watchbill's own word, and they
// are held against slots that are worked out here and against what the model was asked.
import { groupBy } from "../src/lib/collections.ts";
import { SLOT_MS, SPENDING, slotName } from "./workload.ts";

const doubled = (items, keyOf) =>
  [...groupBy(items, keyOf)].flatMap(([key, group]) => (group.length > 1 ? key : []));

/** Each slot since the servers were up, with its receipts, and any receipt that is for no slot. */
function slotsOf([robot, receipts], { since, until }) {
  const byTime = groupBy(receipts, ({ due_at }) => Date.parse(due_at));
  const times = new Set(byTime.keys());
  // The receipts give only the clock's beat: slots before the earliest of them are due all the same.
  let first = Math.min(until, ...times);
  while (first - SLOT_MS > since) first -= SLOT_MS;
  for (let due = first; due <= until; due += SLOT_MS) times.add(due);
  return [...times].map((due) => {
    const found = byTime.get(due) ?? [];
    const isRight = found.length === 1 && (due - first) % SLOT_MS === 0;
    return { name: slotName(robot, due), due, isRight, ran: found[0]?.outcome === "ran" };
  });
}

export function tally({ orders, receipts, since, until, falls, calls, writes, posts }) {
  // A receiver drops what it has had under the same id.
  const received = [
    ...groupBy(
      posts.filter(({ taken }) => taken),
      ({ id }) => id,
    ).values(),
  ].map(([post]) => post);
  const results = received.filter(({ type }) => type === "result");
  const failures = received.filter(({ cause }) => cause?.startsWith("run."));
  const delivered = new Set(results.flatMap(({ marks }) => marks));
  // Nothing may follow from a reply before it is recorded, so whatever has followed proves that it was.
  const recorded = new Set([...writes, ...delivered, ...calls.flatMap(({ buildsOn }) => buildsOn)]);
  const callsByRun = groupBy(calls, ({ run }) => run);
  const callsOf = ({ name }) => callsByRun.get(name) ?? [];

  const slots = receipts.flatMap((each) => slotsOf(each, { since, until })).filter(({ due }) => due <= until);
  const scheduled = slots.filter(({ ran }) => ran);
  const runs = [...orders, ...scheduled];
  const isSpender = ({ kind }) => kind === "spender";
  const isOver = (run) =>
    isSpender(run)
      ? failures.some(({ robot }) => robot === run.robot)
      : callsOf(run).some(({ isResult }) => isResult);
  const servedTo = (run) => callsOf(run).reduce((sum, { tokens = 0 }) => sum + tokens, 0);
  const namesOf = (list) => list.map(({ name }) => name);

  const unstarted = namesOf(runs.filter((run) => callsOf(run).length === 0));
  const stuck = namesOf(runs.filter((run) => callsOf(run).length > 0 && !isOver(run)));
  const undelivered = namesOf(
    runs.filter(
      (run) => !isSpender(run) && isOver(run) && !callsOf(run).some(({ mark }) => delivered.has(mark)),
    ),
  );
  const unreceipted = namesOf(
    slots.filter((slot) => !slot.isRight || (!slot.ran && callsOf(slot).length > 0)),
  );
  const failed = failures
    .filter(({ robot, cause }) => !robot.startsWith("spender") || cause !== "run.budget")
    .map(({ robot, cause }) => `${robot} (${cause})`);
  const repeated = [
    ...doubled(
      calls.filter(({ mark }) => recorded.has(mark)),
      ({ run, agent, turn }) => `${run} ${agent} call ${turn + 1}`,
    ),
    ...doubled(writes, (mark) => `the tool call of ${mark}`),
    ...doubled(results, ({ execution_id }) => `the result of ${execution_id}`),
  ];
  const overshot = namesOf(
    orders.filter((run) => isSpender(run) && servedTo(run) >= run.budget + SPENDING.call),
  );

  return {
    scheduled: scheduled.length,
    isFinal: [unstarted, stuck, undelivered, unreceipted].flat().length === 0,
    faults: {
      "runs lost": [...unstarted, ...failed],
      "runs stuck": stuck,
      "recorded calls repeated": repeated,
      "slots without exactly one receipt": unreceipted,
      "results undelivered": undelivered,
      "budgets overshot by more than a call": overshot,
      "servers that fell over by themselves": falls,
    },
  };
}
