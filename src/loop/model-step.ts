import { later, sleepUntil } from "../lib/clock.ts";
import { callModel, type ModelRequest } from "../models/call.ts";
import { modelChain, type NamedModel } from "../models/choice.ts";
import { greatestCost } from "../models/cost.ts";
import { type FaultKind, ModelFault } from "../models/faults.ts";
import { type Reply, textOf, toolCallsOf, type Usage } from "../models/reply.ts";
import { admitCalls, chargeUnrecorded } from "../runs/budgets/reservations.ts";
import type { Transcript } from "../runs/journal/transcript.ts";
import { AttemptFailure, Waiting } from "../runs/worker/interruptions.ts";
import type { Run } from "../runs/worker/run.ts";
import { toMessages } from "./conversation.ts";
import { type Entry, type EntryOf, ofKind, sinceLastReply } from "./entries.ts";
import { concessionsTo, remedyFor } from "./retry-policy.ts";

export interface Question extends Omit<ModelRequest, "prompt"> {
  model: string | undefined;
  toolsAreOptional: boolean;
}

/** A longer wait gives up the worker. */
const LONGEST_HELD_WAIT_MS = 10_000;

/** Faults that lie with the request, so that the model is still worth asking something else. */
const OF_THE_REQUEST: FaultKind[] = ["rejected", "filtered", "context", "empty"];

function chooseModel(run: Run, wanted: string | undefined, entries: readonly Entry[]): NamedModel {
  const name = wanted || run.execution.settings.model;
  let failure: AttemptFailure | undefined;
  for (const model of modelChain(run.catalog, name)) {
    const last = ofKind(entries, "fault").find((each) => each.model === model.name && !each.retry_at);
    const givenUp = last ? failureFrom(last) : run.givenUp.get(model.name);
    if (!givenUp) return model;
    if (last && !OF_THE_REQUEST.includes(last.fault)) run.givenUp.set(model.name, givenUp);
    failure = givenUp;
  }
  const missing = `There is no model "${name || "default"}" that this workspace may use. Add it under models.`;
  throw failure ?? new AttemptFailure("model.missing", missing, false);
}

// Another attempt would only overflow again.
const failureFrom = ({ fault, message }: EntryOf<"fault">) =>
  new AttemptFailure(`model.${fault}`, message, OF_THE_REQUEST.includes(fault) && fault !== "context");

/** The wait is in the transcript, so a `Retry-After` is obeyed across a restart too. */
async function waitOutFault(run: Run, entries: readonly Entry[]): Promise<void> {
  const retryAt = ofKind(sinceLastReply(entries), "fault").at(-1)?.retry_at;
  if (!retryAt) return;
  const until = new Date(retryAt);
  const wait = until.getTime() - run.clock.now().getTime();
  if (wait > LONGEST_HELD_WAIT_MS) throw new Waiting({ until });
  if (wait > 0) await sleepUntil(run.clock, until, AbortSignal.any([run.signal, run.draining]));
}

function faultIn(reply: Reply, model: NamedModel): ModelFault | undefined {
  if (reply.finish === "content-filter") return new ModelFault(model, "filtered");
  if (toolCallsOf(reply.parts).length > 0 || textOf(reply.parts).trim()) return undefined;
  return new ModelFault(model, "empty", reply.finish === "length" ? "it reached max_tokens first" : "");
}

/** Makes one model call and records its reply or its fault. Throws once no model is left to ask. */
export async function takeModelStep(run: Run, transcript: Transcript, question: Question): Promise<void> {
  const { entries } = transcript;
  const { model: wanted, responseFormat, tools, toolsAreOptional, ...options } = question;
  const model = chooseModel(run, wanted, entries);
  await waitOutFault(run, entries);
  const conversation = transcript.conversation();
  const { longest_text, no_schema, no_tools } = concessionsTo(model, conversation);
  const request: ModelRequest = {
    ...options,
    prompt: toMessages(conversation, longest_text),
    responseFormat: no_schema ? undefined : responseFormat,
    tools: no_tools ? undefined : tools,
  };
  await admitCalls(run, 1, () => greatestCost(model, request, ofKind(conversation, "reply").at(-1)?.usage));

  let reply: Reply | undefined;
  let fault: ModelFault | undefined;
  let cutOff: Usage | undefined;
  const onCutOff = (usage: Usage) => {
    cutOff = usage;
  };
  const { key, taskId: task_id, agent } = transcript.name;
  const call = `${key}:${entries.length}:${run.lease.attempt}`;
  const voice = run.live.speak({
    execution_id: run.execution.id,
    call,
    transcript: key,
    position: entries.length,
    task_id,
    agent,
  });
  try {
    reply = await callModel(
      { clock: run.clock, signal: run.signal, onDelta: voice.say, onCutOff },
      model,
      request,
    );
    fault = faultIn(reply, model);
  } catch (error) {
    if (!(error instanceof ModelFault)) {
      // A cancel or a time limit has ended the call, which is billed all the same.
      if (cutOff) await chargeUnrecorded(run, cutOff);
      throw error;
    }
    fault = error;
  } finally {
    voice.end();
  }

  if (fault) {
    const remedy = remedyFor({ fault, model, request, toolsAreOptional, entries, conversation });
    const retry_at = remedy && later(run.clock.now(), Math.ceil(remedy.afterMs)).toISOString();
    const { kind, message } = fault;
    await transcript.record([
      {
        kind: "fault",
        model: model.name,
        fault: kind,
        message,
        retry_at,
        concessions: remedy?.concessions,
        usage: reply?.usage ?? cutOff,
      },
    ]);
  } else if (reply) {
    await transcript.record([{ kind: "reply", model: model.name, ...reply }]);
  }
}
