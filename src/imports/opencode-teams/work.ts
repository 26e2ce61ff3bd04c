import { Problem } from "../../lib/errors.ts";
import { requireNoCycle, setDependencies } from "../../tasks/board/dependencies.ts";
import { insertTask } from "../../tasks/board/edit.ts";
import { insertMessage } from "../../tasks/messages.ts";
import { allMembers } from "../../teams/bindings.ts";
import { type Origin, skip } from "../ledger.ts";
import { StoredMessage, TaskFile } from "./source.ts";
import { type Home, idIn, ifValid, originIn, type StoreFile } from "./store.ts";

const memberIn = (home: Home, agentId: string | null | undefined) =>
  allMembers(home.ledger.tx)
    .where("agent_bound.id", "=", idIn(home, "bindings", agentId) ?? 0)
    .executeTakeFirst();

/** Gives a new task those of its dependencies that are here and close no cycle. */
async function linkTask(home: Home, id: number, origin: Origin, sourceIds: string[]): Promise<void> {
  const { tx, note } = home.ledger;
  const closesCycle = (other: number) =>
    requireNoCycle(tx, id, [other]).then(
      () => false,
      (error: unknown) => error instanceof Problem || Promise.reject(error),
    );
  const dependencies: number[] = [];
  for (const sourceId of new Set(sourceIds)) {
    // One that an earlier import brought may have been deleted since.
    const other = await tx.db
      .selectFrom("tasks")
      .select("id")
      .where("id", "=", idIn(home, "tasks", sourceId) ?? 0)
      .executeTakeFirst();
    if (other && !(await closesCycle(other.id))) dependencies.push(other.id);
    else
      note("tasks", origin, other ? "cycle" : "dangling_dependency", `It no longer depends on ${sourceId}.`);
  }
  if (dependencies.length > 0) await setDependencies(tx, id, dependencies);
}

export async function importTasks(home: Home, files: StoreFile[]): Promise<void> {
  const { tx, workspaceId, bring } = home.ledger;
  const made: { id: number; file: StoreFile; dependencies: string[] }[] = [];
  const originOf = (file: StoreFile) =>
    originIn(home, "tasks", TaskFile.safeParse(file.content).data?.id ?? file.stem, file.path);
  for (const file of files) {
    await bring("tasks", originOf(file), () =>
      ifValid(TaskFile, file.content, async (task) => {
        if (!home.nodeId) return skip("orphan", "Its team was not imported.");
        const owner = await memberIn(home, task.owner);
        const isOwnerless = task.status === "in_progress" && (!owner || owner.deleted);
        const isOpen = task.status === "pending" || task.status === "in_progress";
        const { id } = await insertTask(
          tx,
          {
            workspace_id: workspaceId,
            team_id: home.nodeId,
            source: "human",
            title: task.title || "Untitled Task",
            description: task.description,
            priority: task.priority,
            created_at: task.createdAt,
            updated_at: task.updatedAt,
            ended_at: isOpen ? null : (task.completedAt ?? task.updatedAt ?? task.createdAt),
            ...(isOwnerless
              ? { warning: "Its owner is not in the team, so it is pending again." }
              : {
                  status: task.status,
                  owner_id: task.status === "pending" ? null : owner?.id,
                  started_at: task.claimedAt,
                  warning: task.warning,
                }),
          },
          {},
        );
        made.push({ id, file, dependencies: task.dependencies });
        return {
          id,
          ...(task.owner && !owner && skip("dangling_owner", `There is no member ${task.owner}.`)),
        };
      }),
    );
  }

  for (const { id, file, dependencies } of made) await linkTask(home, id, originOf(file), dependencies);
}

/** A file that holds no list counts as one invalid message. */
export const messagesIn = ({ content }: StoreFile): unknown[] => (Array.isArray(content) ? content : [null]);

export async function importInbox(home: Home, file: StoreFile): Promise<void> {
  const { tx, workspaceId, bring } = home.ledger;
  const reader = await memberIn(home, file.stem);
  const nameOf = async (agentId: string) => (await memberIn(home, agentId))?.name ?? agentId;
  // Messages have no id, but an inbox only grows.
  for (const [at, content] of messagesIn(file).entries()) {
    await bring("messages", originIn(home, `inboxes/${file.stem}`, String(at), file.path), () =>
      ifValid(StoredMessage, content, async ({ from, to, message, type, timestamp, read }) => {
        if (!home.nodeId || !reader) return skip("orphan", "Its reader was not imported.");
        const envelope = {
          team_id: home.nodeId,
          agent_id: reader.agent_id,
          sender: await nameOf(from),
          addressed_to: await nameOf(to),
        };
        return insertMessage(tx, {
          ...envelope,
          workspace_id: workspaceId,
          type,
          body: message,
          created_at: timestamp,
          read_at: read ? tx.now : null,
        }).then(({ id }) => ({ id }));
      }),
    );
  }
}
