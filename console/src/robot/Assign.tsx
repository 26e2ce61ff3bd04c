import { MessagesSquare } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import type { Robot } from "watchbill/sdk";
import { api } from "../data/api.ts";
import { path } from "../data/url.ts";
import { followRun } from "../execution/follow-run.ts";
import { t } from "../text/locale.ts";
import { ActionButton } from "../ui/ActionButton.tsx";
import { Form, TextArea } from "../ui/Form.tsx";
import { Markdown } from "../ui/Markdown.tsx";
import { Empty, Page } from "../ui/Page.tsx";
import { saying, useConversation } from "./conversation.ts";
import { uploadsOf } from "./uploads.ts";

/** Safari ends a composition before it reports the Enter that ended it, and marks that key only by this code. */
const TAKEN_BY_INPUT_METHOD = 229;

/** Enter sends, except where it belongs to an input method. */
function sendOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  const { key, shiftKey, isComposing, keyCode } = event.nativeEvent;
  if (key !== "Enter" || shiftKey || isComposing || keyCode === TAKEN_BY_INPUT_METHOD) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

export function Assign({ robot: { member_id, display_name } }: { robot: Robot }) {
  const [text, setText] = useState("");
  const { id, hasEnded, messages, isReady, talk } = useConversation(member_id);
  const picker = useRef<HTMLInputElement>(null);
  const chosen = () => [...(picker.current?.files ?? [])];
  function clearFiles() {
    if (picker.current) picker.current.value = "";
  }
  function send() {
    if (!text.trim() || talk.isPending) return;
    // The server keeps no message that got no answer, so it goes back into the box.
    talk.mutate(
      { said: text, files: chosen() },
      { onSuccess: clearFiles, onError: (_, { said }) => setText((typed) => said + typed) },
    );
    setText("");
  }
  const run = async () =>
    api
      .trigger(member_id, {
        conversation_id: id,
        messages: saying(text),
        attachments: await uploadsOf(chosen()),
      })
      .then(followRun);
  return (
    <Page title={t("Assign a task")} back={{ href: path`/robots/${member_id}`, label: display_name }}>
      <div className="card padded stack chat">
        {hasEnded && <p className="note busy">{t("That conversation has ended. This is a new one.")}</p>}
        <div role="log" aria-busy={talk.isPending} className="stack">
          {messages.length === 0 && (
            <Empty Icon={MessagesSquare} title={t("What should {name} do?", { name: display_name })}>
              <p>{t("Talk it through first. Nothing runs until you confirm.")}</p>
            </Empty>
          )}
          {messages.map(({ role, content, files }, at) =>
            role === "assistant" ? (
              <div key={at} className="bubble">
                <Markdown>{content || "…"}</Markdown>
              </div>
            ) : (
              <p key={at} className="bubble mine">
                {files?.map(({ name }) => name).join(", ") ?? content}
              </p>
            ),
          )}
        </div>
        <Form onSubmit={send}>
          <TextArea
            label={t("Message")}
            value={text}
            onChange={setText}
            onKeyDown={sendOnEnter}
            fault={talk.error?.message}
          />
          <label className="field">
            {t("Images and files")}
            <input ref={picker} type="file" multiple disabled={talk.isPending} />
          </label>
          <div className="row end">
            {!talk.isPending && (id || text.trim()) && (
              <ActionButton act={run} className={isReady ? "primary" : undefined}>
                {isReady ? t("Confirm and run") : t("Run as it is")}
              </ActionButton>
            )}
            <button type="submit" className={isReady ? undefined : "primary"} disabled={talk.isPending}>
              {t("Send")}
            </button>
          </div>
        </Form>
      </div>
    </Page>
  );
}
