import { isFeed, isForAgents, type TaskStatus } from "../../tasks/schema.ts";
import type { Task } from "../../tasks/store.ts";

export const agentsAfter = (plan: Task[], { position }: Task) =>
  plan.filter((task) => task.position > position && isForAgents(task.spec));

/** Whether it is a feed task whose entries went to an agent that has ended so. */
export const wentToAgent = (plan: Task[], task: Task, status: TaskStatus) =>
  isFeed(task.spec) && agentsAfter(plan, task).some((agent) => agent.status === status);

/** A feed task adds nothing to the result if it had no entries, or an agent has made something of them. */
export const isSpentFeed = (plan: Task[], task: Task) =>
  isFeed(task.spec) && task.status === "completed" && (!task.output || wentToAgent(plan, task, "completed"));
