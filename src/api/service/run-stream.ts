import { sql } from "kysely";
import { transcriptKey } from "../../delegation/prompts.ts";
import { followEvents } from "../../events/follow.ts";
import type { Delta } from "../../runs/journal/live-text.ts";
import { ENDINGS, readExecution } from "../../runs/transitions.ts";
import type { Engine } from "../../runs/worker/run.ts";
import { detailedTasks } from "../../tasks/board/read.ts";
import type { Task } from "../../tasks/store.ts";
import type { Send } from "../http/sse.ts";
import {
  AGENT_TYPES,
  endingOf,
  type Heard,
  type RunFrame,
  type Saying,
  sayingsIn,
  TEXT_TYPES,
} from "./run-frame.ts";

// Three sources make one stream: the event log says who starts and ends, transcripts say what was
// called, and live text brings words early. Live text may be lost; the transcript fills it in.

const READ_EVERY_MS = 500;
const TASK_ENDINGS = ["task.completed", "task.failed", "task.cancelled", "task.skipped", "task.released"];

type Who = Partial<Pick<RunFrame, "taskId" | "agentId" | "agentName" | "agentType" | "teamName">>;

/** An agent at work on a task, and how far its transcript has been told. */
interface Speaker {
  who: Who;
  transcript: string;
  lastReply: number;
  told: Set<number>;
  heard: Map<number, Heard>;
}

const readTask = (engine: Engine, id: number) =>
  detailedTasks(engine)
    .leftJoin("nodes", "nodes.id", "team_id")
    .select(["hierarchy_level", "nodes.name as team"])
    .where("tasks.id", "=", id)
    .executeTakeFirstOrThrow();

function narrator(engine: Engine, runId: string, send: Send) {
  const speakers = new Map<number, Speaker>();
  /** Words of agents whose start the log has not brought yet. */
  const early: Delta[] = [];
  const ended = new Set<number>();

  function say(who: Who, { type, content = null, metadata = null }: Saying) {
    const nobody = { taskId: null, agentId: null, agentName: null, agentType: null, teamName: null };
    const timestamp = engine.clock.now().toISOString();
    const data: RunFrame = { type, runId, ...nobody, ...who, content, timestamp, metadata };
    return send({ event: "message", data });
  }

  async function catchUp(those: Speaker[], before = Number.POSITIVE_INFINITY): Promise<void> {
    if (those.length === 0) return;
    const rows = await engine.db
      .selectFrom("transcript_entries")
      .select(["task_id", "position", "entry"])
      .where("execution_id", "=", runId)
      .where(sql<boolean>`position > (${those.map((each) => each.lastReply)}::int[])[
        array_position(${those.map((each) => each.transcript)}::text[], transcript::text)]`)
      .orderBy("position")
      .execute();
    for (const { task_id, position, entry } of rows) {
      const speaker = speakers.get(task_id ?? 0);
      if (!speaker || position >= before || speaker.told.has(position)) continue;
      speaker.told.add(position);
      if (entry.kind === "reply") speaker.lastReply = position;
      for (const saying of sayingsIn(entry, speaker.heard.get(position))) await say(speaker.who, saying);
      speaker.heard.delete(position);
    }
  }

  async function hear(delta: Delta): Promise<void> {
    const { task_id = 0, position, kind, text } = delta;
    const speaker = speakers.get(task_id);
    if (!speaker) return void (ended.has(task_id) || early.push(delta));
    if (speaker.told.has(position)) return;
    if (!speaker.heard.has(position)) await catchUp([speaker], position);
    const heard = speaker.heard.get(position) ?? { text: "", reasoning: "" };
    speaker.heard.set(position, { ...heard, [kind]: heard[kind] + text });
    await say(speaker.who, { type: TEXT_TYPES[kind], content: text });
  }

  async function started(id: number): Promise<void> {
    const task = await readTask(engine, id);
    const who: Who = {
      taskId: id,
      agentId: task.owner_id === null ? null : String(task.owner_id),
      agentName: task.owner,
      agentType: task.hierarchy_level && AGENT_TYPES[task.hierarchy_level],
      teamName: task.team,
    };
    const superior = speakers.get(task.parent_id ?? 0);
    if (superior) {
      await catchUp([superior]);
      const [type, to] =
        task.duty === "lead" ? ["team", { team_name: task.team }] : ["worker", { worker_name: task.owner }];
      const content = task.spec.description ?? task.title;
      await say(superior.who, { type: `dispatch.${type}`, content, metadata: { ...to, task: content } });
    }
    speakers.set(id, {
      who,
      transcript: transcriptKey(task),
      lastReply: -1,
      told: new Set(),
      heard: new Map(),
    });
    await say(who, { type: "lifecycle.started" });
    for (const delta of early.splice(0)) await hear(delta);
  }

  async function stopped(id: number, status: string): Promise<void> {
    const speaker = speakers.get(id);
    if (!speaker) return;
    await catchUp([speaker]);
    const { output, error } = await readTask(engine, id);
    speakers.delete(id);
    ended.add(id);
    await say(speaker.who, endingOf(status, output, error));
  }

  return { say, hear, started, stopped, catchUpAll: () => catchUp([...speakers.values()]) };
}

/** Tells a topology's run as it goes, until it ends. `after` is a `seq` from before it began. */
export async function streamRun(engine: Engine, root: Task, after: number, send: Send, signal: AbortSignal) {
  const runId = root.execution_id ?? "";
  const { say, hear, started, stopped, catchUpAll } = narrator(engine, runId, send);
  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = (step: () => Promise<unknown>) => {
    const done = queue.then(step);
    queue = done.catch(() => {});
    return done;
  };
  // What these two miss through a fault is read again when the task ends.
  const stopListening = engine.live.listen(runId, (delta) => void inTurn(() => hear(delta)).catch(() => {}));
  const reading = setInterval(() => void inTurn(catchUpAll).catch(() => {}), READ_EVERY_MS);
  try {
    const whole = { taskId: root.id };
    await say(whole, { type: "started" });
    await say(whole, { type: "lifecycle.started" });
    const filter = { workspaceId: root.workspace_id, payload: { execution_id: runId } };
    for await (const { envelope } of followEvents(engine, filter, after, signal)) {
      const { event_type: type } = envelope;
      const { task_id } = envelope.payload as { task_id: number };
      if (type === "task.started") await inTurn(() => started(task_id));
      else if (TASK_ENDINGS.includes(type)) await inTurn(() => stopped(task_id, type.slice("task.".length)));
      else if (ENDINGS.includes(type)) {
        const { status, outputs, error } = await readExecution(engine, runId);
        return void (await inTurn(() => say(whole, endingOf(status, outputs.report?.body, error))));
      }
    }
  } finally {
    stopListening();
    clearInterval(reading);
  }
}
