import type { Core } from "../db/core.ts";

/** Far fewer than the database's connections, so that a crowd's statements leave no queue for others. */
const TURNS_PER_LINE = 3;

interface Line {
  taken: number;
  waiting: (() => void)[];
}

const linesByKey = () => new Map<string | number, Line>();

/** A job's place among those of one robot, of which only a few do the server's own work at a time. */
export interface Turn {
  /** Resolves once the job has its turn. One that has had it before goes first, to finish what it began. */
  take(): Promise<void>;
  /** Lets the next job on, as this one ends or waits for something outside. */
  leave(): void;
}

export function turnIn(core: Core, key: string | number): Turn {
  const lines = core.state(linesByKey);
  let held: Line | undefined;
  let hasBegun = false;
  return {
    async take() {
      if (held) return;
      const line = lines.get(key) ?? { taken: 0, waiting: [] };
      lines.set(key, line);
      if (line.taken < TURNS_PER_LINE) line.taken++;
      else await new Promise<void>((resolve) => line.waiting[hasBegun ? "unshift" : "push"](resolve));
      held = line;
      hasBegun = true;
    },
    leave() {
      if (!held) return;
      const next = held.waiting.shift();
      if (next) next();
      else if (--held.taken === 0) lines.delete(key);
      held = undefined;
    },
  };
}
