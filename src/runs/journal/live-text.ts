import type { Signals } from "../../db/signals.ts";
import { head } from "../../lib/text.ts";

/** Whose model call a piece of text comes from. */
export interface Speaker {
  execution_id: string;
  /** Names the call within its execution. A call that is made again has a new one. */
  call: string;
  transcript: string;
  /** Where in its transcript the reply will be. */
  position: number;
  task_id?: number;
  agent?: string;
}

export interface Delta extends Speaker {
  kind: "text" | "reasoning";
  text: string;
}

/** Model output as it arrives, for listeners on any server. It is never stored, and may be lost. */
export interface LiveText {
  speak(speaker: Speaker): { say(kind: Delta["kind"], text: string): void; end(): void };
  /** The signal that says that its transcript has grown, if anybody listens. */
  stepSignal(executionId: string): string | undefined;
  /** Gives a function that stops listening. */
  listen(executionId: string, listener: (delta: Delta) => void, onStep?: () => void): () => void;
}

const WANTED = "live.wanted";
const topicOf = (executionId: string) => `live.${executionId}`;

/** Listeners ask again this often, and are presumed gone after three silences. */
const ASK_EVERY_MS = 5000;
const GATHER_MS = 40;
/** Fits a notification even if every character needs escaping. */
const MAX_PIECE_LENGTH = 900;

export function openLiveText(signals: Signals): LiveText {
  const wanted = new Map<string, NodeJS.Timeout>();
  const speaking = new Set<{ id: string; flush(): void }>();
  let sent = 0;

  signals.on(WANTED, (id) => {
    clearTimeout(wanted.get(id));
    wanted.set(id, setTimeout(() => wanted.delete(id), 3 * ASK_EVERY_MS).unref());
    // The first listener also gets what the calls in flight have said so far.
    for (const speaker of speaking) if (speaker.id === id) speaker.flush();
  });

  function send(delta: Delta): void {
    for (let rest = delta.text; rest; ) {
      const text = head(rest, MAX_PIECE_LENGTH);
      rest = rest.slice(text.length);
      // Equal signals are merged, so each is numbered.
      signals.send(topicOf(delta.execution_id), JSON.stringify([sent++, { ...delta, text }]));
    }
  }

  return {
    speak(speaker) {
      const id = speaker.execution_id;
      const unsent: Pick<Delta, "kind" | "text">[] = [];
      let timer: NodeJS.Timeout | undefined;
      const flush = () => {
        clearTimeout(timer);
        timer = undefined;
        if (wanted.has(id)) for (const piece of unsent.splice(0)) send({ ...speaker, ...piece });
      };
      const self = { id, flush };
      speaking.add(self);
      return {
        say(kind, text) {
          const last = unsent.at(-1);
          if (last?.kind === kind) last.text += text;
          else unsent.push({ kind, text });
          if (wanted.has(id)) timer ??= setTimeout(flush, GATHER_MS);
        },
        end() {
          speaking.delete(self);
          flush();
        },
      };
    },
    stepSignal: (id) => (wanted.has(id) ? topicOf(id) : undefined),
    listen(id, listener, onStep) {
      const stopListening = signals.on(topicOf(id), (detail) =>
        detail ? listener(JSON.parse(detail)[1]) : onStep?.(),
      );
      const ask = () => signals.send(WANTED, id);
      const asking = setInterval(ask, ASK_EVERY_MS).unref();
      ask();
      return () => {
        clearInterval(asking);
        stopListening();
      };
    },
  };
}
