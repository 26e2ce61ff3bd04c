import { sql } from "kysely";
import { z } from "zod";
import type { Core } from "../../db/core.ts";
import { followEvents } from "../../events/follow.ts";
import type { LoggedEvent } from "../../events/read.ts";
import type { Delta } from "../../runs/journal/live-text.ts";
import { Attachment, Phase } from "../../runs/schema.ts";
import type { Execution } from "../../runs/store.ts";
import { ENDINGS, readExecution } from "../../runs/transitions.ts";
import type { Engine } from "../../runs/worker/run.ts";
import { readPlan } from "../../tasks/store.ts";
import { named, type Reader } from "../http/resumable.ts";
import { executionView } from "./views.ts";

const Speech = z.object({
  role: z.literal("assistant"),
  content: z.string(),
  message_id: z.string().describe("The same for all pieces of one model call."),
  agent: z.string().optional(),
});

const TaskEnding = z.enum(["completed", "failed", "skipped", "cancelled"]);
const StatusChange = z.enum(["paused", "waiting", "resumed"]);

export const ExecutionEvent = z
  .union([
    named("phase", z.object({ phase: Phase, progress: z.string().optional() })),
    named("task_start", z.object({ task_id: z.string(), order: z.int() })),
    named("task_complete", z.object({ task_id: z.string(), status: TaskEnding })),
    named("message", Speech),
    named("reasoning", Speech),
    named(
      "status",
      z.object({ status: z.enum(["running", "paused", "waiting"]), question: z.string().optional() }),
    ),
    named("delivery", z.object({ summary: z.string(), attachments: z.array(Attachment) })),
    named("complete", z.object({ status: z.enum(["completed", "cancelled"]) })),
    named("error", z.object({ error: z.string(), phase: Phase })),
  ])
  .meta({ id: "ExecutionEvent" });
type ExecutionEvent = z.infer<typeof ExecutionEvent>;

const Facts = z.object({
  phase: Phase.optional().catch(undefined),
  key: z.string().nullish(),
  question: z.string().optional(),
});

const speech = ({ kind, text, call, agent }: Delta): ExecutionEvent => ({
  event: kind === "text" ? "message" : "reasoning",
  data: { role: "assistant", content: text, message_id: call, agent },
});

const ending = ({ status, error, phase }: Execution): ExecutionEvent =>
  status === "completed" || status === "cancelled"
    ? { event: "complete", data: { status } }
    : { event: "error", data: { error: error ?? "", phase } };

const delivery = ({ outputs: { report } }: Execution): ExecutionEvent[] =>
  report
    ? [{ event: "delivery", data: { summary: report.summary, attachments: report.attachments ?? [] } }]
    : [];

async function framesOf(core: Core, id: string, { envelope }: LoggedEvent): Promise<ExecutionEvent[]> {
  const type = envelope.event_type;
  const [subject, change] = type.split(".");
  const { phase, key: task_id, question } = Facts.parse(envelope.payload);
  if (ENDINGS.includes(type)) return [ending(await readExecution(core, id))];
  if (type === "execution.phase.started" && phase) return [{ event: "phase", data: { phase } }];
  if (type === "execution.phase.completed")
    return phase === "delivery" ? delivery(await readExecution(core, id)) : [];
  if (subject === "execution") {
    const status = StatusChange.safeParse(change).data;
    return status
      ? [{ event: "status", data: { status: status === "resumed" ? "running" : status, question } }]
      : [];
  }
  // A task with no key is not in the plan: a team has delegated it.
  if (!task_id) return [];
  if (change === "started") {
    const order = (await readPlan(core, id)).findIndex(({ key }) => key === task_id);
    return [{ event: "task_start", data: { task_id, order } }];
  }
  const status = TaskEnding.safeParse(change).data;
  return status ? [{ event: "task_complete", data: { task_id, status } }] : [];
}

const endingLiesAhead = (core: Core, id: string, after: number) =>
  core.db
    .selectFrom("events")
    .select("id")
    .where((eb) => eb("seq", ">", after).or("seq", "is", null))
    .where("event_type", "in", ENDINGS)
    .where(sql`envelope->'payload'->>'execution_id'`, "=", id)
    .limit(1)
    .executeTakeFirst();

export async function streamExecution(
  engine: Engine,
  id: string,
  { after, resuming, send, signal }: Reader<ExecutionEvent>,
) {
  const execution = await readExecution(engine, id);
  const progress = executionView(execution, undefined).current?.progress;
  await send([{ event: "phase", data: { phase: execution.phase, progress } }], after);
  if (execution.ended_at && !(resuming && (await endingLiesAhead(engine, id, after))))
    return send([ending(execution)]);

  const stopListening = engine.live.listen(id, (delta) => void send([speech(delta)]));
  try {
    const filter = {
      workspaceId: execution.workspace_id,
      types: ["execution.#", "task.*"],
      payload: { execution_id: id },
    };
    for await (const event of followEvents(engine, filter, after, signal)) {
      await send(await framesOf(engine, id, event), event.seq);
      if (ENDINGS.includes(event.envelope.event_type)) return;
    }
  } finally {
    stopListening();
  }
}
