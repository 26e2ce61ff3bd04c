import type { GeneratedAlways, Selectable } from "kysely";
import { z } from "zod";
import type { Core, Tx } from "../../db/core.ts";
import type { Tables } from "../../db/database.ts";
import { conflict } from "../../lib/errors.ts";
import { redact } from "../../lib/redaction.ts";
import { parseInput } from "../../lib/validation.ts";
import type { OwnTool } from "../../loop/tool-step.ts";
import { toModelSchema } from "../../tools/tool.ts";
import { suspendExecution } from "../control.ts";
import type { Execution } from "../store.ts";
import { type NewQuestion, Waiting } from "../worker/interruptions.ts";

declare module "../../db/database.ts" {
  interface Tables {
    questions: NewQuestion & {
      id: GeneratedAlways<string>;
      execution_id: string;
      answer: string | null;
      asked_at: Date;
    };
  }
}

export type Question = Selectable<Tables["questions"]>;

export const NO_ANSWER =
  "Nobody will answer. Finish the task as well as you can without, and say what you assumed.";

const Asking = z.object({
  question: z
    .string()
    .trim()
    .min(1)
    .max(4000)
    .describe("Whole in itself: the reader has not seen your work."),
});

const ASKING_SCHEMA = toModelSchema(Asking);

const questionsOf = (core: Core, executionId: string) =>
  core.db.selectFrom("questions").selectAll().where("execution_id", "=", executionId);

/** The call stays without a result until it is answered, so it is made again when the run wakes. */
export const askPerson = (executionId: string): OwnTool => ({
  name: "ask_person",
  optional: true,
  description:
    "Asks a person, and gives their answer. The whole run stops until then, perhaps for days, so ask only for a fact or a decision without which the task cannot be done.",
  inputSchema: ASKING_SCHEMA,
  readOnly: true,
  async apply(tx, args, { key, taskId }) {
    const { question } = parseInput(Asking, args);
    const asked = await questionsOf(tx, executionId).where("call", "=", key).executeTakeFirst();
    if (typeof asked?.answer === "string") return asked.answer;
    throw new Waiting({ question: { call: key, task_id: taskId ?? null, text: redact(question) } });
  },
});

async function setTaskStatus(tx: Tx, taskId: number | null, status: "waiting" | "in_progress") {
  await tx.db
    .updateTable("tasks")
    .set({ status })
    .where("id", "=", taskId)
    .where("ended_at", "is", null)
    .execute();
}

/** Makes a locked, running execution wait for the answer. */
export async function poseQuestion(tx: Tx, executionId: string, question: NewQuestion): Promise<Execution> {
  await tx.db
    .insertInto("questions")
    .values({ ...question, execution_id: executionId, asked_at: tx.now })
    .onConflict((asked) => asked.doNothing())
    .execute();
  await setTaskStatus(tx, question.task_id, "waiting");
  return suspendExecution(tx, executionId, "waiting", { task_id: question.task_id, question: question.text });
}

/** What a waiting execution waits for, with the key of the task that asks if it is in the plan. */
export const openQuestion = (core: Core, executionId: string) =>
  questionsOf(core, executionId)
    .select((eb) =>
      eb.selectFrom("tasks").select("key").whereRef("tasks.id", "=", "questions.task_id").as("task_key"),
    )
    .where("answer", "is", null)
    .orderBy("asked_at", "desc")
    .executeTakeFirst();

export const questionPassed = (executionId: string, id: string) =>
  conflict({
    code: "question_passed",
    message: `Execution ${executionId} does not wait for an answer to ${id}.`,
    fix: "Look at the run again: it may have gone on, or asked something else.",
  });

/** The caller holds the execution's lock, and then lets it go on. */
export async function recordAnswer(tx: Tx, question: Question, answer: string): Promise<void> {
  await tx.db
    .updateTable("questions")
    .set({ answer })
    .where("execution_id", "=", question.execution_id)
    .where("call", "=", question.call)
    .execute();
  await setTaskStatus(tx, question.task_id, "in_progress");
}
