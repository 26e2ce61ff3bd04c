import type { Tx } from "../db/core.ts";
import { findRepliedResult, openReplies, queueReply } from "../delivery/replies.ts";
import { liveSubscriptions } from "../delivery/subscriptions.ts";
import { stringifyJson } from "../lib/json.ts";
import { COMMAND_TEXTS } from "../lib/texts/commands.ts";
import { admitRun } from "../robots/admission/admit.ts";
import { lockRobot, type Robot } from "../robots/definition/store.ts";
import type { ExecutionInput } from "../runs/schema.ts";
import { type Execution, provenanceOf } from "../runs/store.ts";
import { type Ask, atOnce, type Command, lockNamedRobot, Refused, reachableRobots } from "./command.ts";

const ownSubscriptions = (tx: Tx, robot: Robot, { user }: Ask) =>
  liveSubscriptions(tx, robot.workspace_id)
    .where("robot_id", "=", robot.id)
    .where("owner_user_id", "=", user.user_id);

export const runCommand: Command = {
  ...COMMAND_TEXTS.run,
  prepare: atOnce(async (tx, ask) => {
    const { app, message, args, texts, locale } = ask;
    const robot = await lockNamedRobot(tx, ask, args[0]);
    const { member_id, workspace_id } = robot;
    const { per_subscriber } = robot.spec.robot_config;
    const own = await ownSubscriptions(tx, robot, ask).executeTakeFirst();
    if (!own && (per_subscriber || !ask.isAdmin)) throw new Refused(texts.mayNotRun(member_id));

    const movesToDirect = per_subscriber && !ask.isDirect;
    const replyTo = await (movesToDirect
      ? openReplies(tx, app, workspace_id, message.sender.id)
      : openReplies(tx, app, workspace_id, message.chat, message.inThread ? message.thread : undefined));
    const content = args.slice(1).join(" ") || "Do your usual duty now.";
    const admission = await admitRun(tx, robot, {
      trigger: "human",
      input: { messages: [{ role: "user", content }] },
      subscription: per_subscriber ? own : undefined,
      locale,
      replyTo,
    });
    if ("refused" in admission) return texts.notStarted(member_id, admission.reason);
    return (movesToDirect ? texts.runningPrivately : texts.running)(member_id);
  }),
};

/** The original input, its result and the question, as one conversation. */
function followUpInput({ input }: Execution, result: string, question: string): ExecutionInput {
  const { messages, ...trigger } = input;
  const asked =
    messages?.map(({ role, content }) => `${role}: ${content}`).join("\n\n") ?? stringifyJson(trigger);
  return {
    messages: [
      { role: "user", content: `What started the earlier run:\n${asked}` },
      { role: "assistant", content: result },
      {
        role: "user",
        content: `Answer this follow-up question about that result:\n${question}`,
      },
    ],
  };
}

/** Starts a run that answers a reply to a result, in that thread alone. Says whether the message was such a reply. */
export async function followUp(tx: Tx, ask: Ask): Promise<boolean> {
  const { app, message, texts, locale } = ask;
  const result = await findRepliedResult(tx, app, message);
  const original =
    result &&
    (await tx.db
      .selectFrom("executions")
      .selectAll()
      .where("id", "=", result.execution_id)
      .executeTakeFirst());
  if (!result || !original?.robot_id) return false;
  const robot = await lockRobot(tx, original.robot_id);
  const owned = await ownSubscriptions(tx, robot, ask).execute();
  const subscription = owned.find(({ id }) => id === original.subscription_id);
  const isReachable = (await reachableRobots(tx, app)).some(({ id }) => id === robot.id);
  const mayAsk = original.subscription_id ? subscription : ask.isAllowed || owned.length > 0;
  if (!mayAsk) throw new Refused(texts.notAllowed);
  if (!isReachable) throw new Refused(`${texts.outOfReach} ${texts.howToOpen(app.name)}`);

  const replyTo = await openReplies(tx, app, robot.workspace_id, message.chat, message.thread);
  const input = followUpInput(original, result.content.text, message.text.trim());
  const causes = provenanceOf(original).causes.slice(0, 1);
  const admission = await admitRun(tx, robot, {
    trigger: "human",
    input,
    subscription,
    locale,
    replyTo,
    causes,
  });
  if ("refused" in admission)
    await queueReply(tx, replyTo, texts.notStarted(robot.member_id, admission.reason));
  return true;
}
