import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, hasStatus } from "../data/api.ts";
import { queries, useLive } from "../data/queries.ts";
import { useFilter } from "../data/url.ts";
import { uploadsOf } from "./uploads.ts";

type Message = Awaited<ReturnType<typeof api.getConversation>>["data"][number];

export const saying = (content: string): Message[] => (content.trim() ? [{ role: "user", content }] : []);

/** Null if it has ended: its run has started, or it lay idle too long. */
const readMessages = (robot: string, id: string) =>
  api.getConversation(robot, id).then(
    ({ data }) => data,
    (error: unknown) => (hasStatus(error, 404) ? null : Promise.reject(error)),
  );

/** A chat with a robot's host. The server keeps it and the URL names it, so it outlasts a reload. */
export function useConversation(robot: string) {
  const [named, name] = useFilter("conversation");
  const stored = useLive(["robots"], ["conversation", robot, named], async () =>
    named ? readMessages(robot, named) : [],
  ).data;
  const id = stored === null ? undefined : named || undefined;
  const [withAnswer, setWithAnswer] = useState<Message[]>([]);

  const talk = useMutation({
    async mutationFn({ said, files }: { said: string; files: File[] }) {
      const sent = saying(files.map((file) => file.name).join(", "));
      const before = [...(stored ?? []), ...saying(said), ...sent];
      let content = "";
      const all = (): Message[] => [...before, { role: "assistant", content }];
      setWithAnswer(all());
      const turn = { conversation_id: id, messages: saying(said), attachments: await uploadsOf(files) };
      for await (const { event, data } of api.chat(robot, turn)) {
        if (event === "error") throw new Error(data.error);
        if (event === "state") {
          queries.setQueryData(["conversation", robot, data.conversation_id], all());
          name(data.conversation_id);
          return data.ready_to_execute;
        }
        content += data.content;
        setWithAnswer(all());
      }
      return false;
    },
  });
  return {
    id,
    hasEnded: stored === null && talk.isIdle,
    messages: talk.isPending ? withAnswer : (stored ?? []),
    isReady: Boolean(id && talk.data),
    talk,
  };
}
