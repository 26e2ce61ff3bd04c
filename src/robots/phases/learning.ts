import { z } from "zod";
import { section } from "../../lib/prose.ts";
import { oneLine, shorten } from "../../lib/text.ts";
import { AttemptFailure, RunFailure } from "../../loop/interruptions.ts";
import { askForJson } from "../../runs/agent/structured.ts";
import { Memory } from "../definition/schema.ts";
import { type Duty, ownStep, placeholder } from "./duty.ts";
import { describeResults } from "./executors.ts";

const MAX_NOTES = 5;
const MAX_NOTE_LENGTH = 500;

const Lessons = z.object({ notes: z.array(Memory) });

/** What this run is to remember. The result has gone out, so failing to learn does not fail it. */
export async function learn(duty: Duty): Promise<Memory[]> {
  if (duty.dry) return [{ type: "execution", content: placeholder("Nothing was learned."), tags: [] }];
  const { run, robot, tasks } = duty;
  const { types } = robot.robot_config.learn;
  const report = section("report", run.execution.outputs.report?.body);
  const step = ownStep(
    duty,
    "learning",
    describeResults(tasks),
    report,
    `Write the notes. Use only these types: ${types.join(", ")}.`,
  );
  try {
    const { notes } = await askForJson(run, { ...step, name: "lessons" }, Lessons);
    return notes
      .filter(({ type, content }) => types.includes(type) && content.trim())
      .slice(0, MAX_NOTES)
      .map(({ type, content, tags }) => ({
        type,
        content: shorten(oneLine(content), MAX_NOTE_LENGTH),
        tags: tags.slice(0, 10).map((tag) => shorten(tag, 50)),
      }));
  } catch (error) {
    if (!(error instanceof AttemptFailure || error instanceof RunFailure)) throw error;
    run.log.warn({ error: error.message }, "The run could not learn.");
    return [];
  }
}
