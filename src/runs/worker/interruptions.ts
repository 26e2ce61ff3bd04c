import type { Tx } from "../../db/core.ts";
import { Interruption } from "../../loop/interruptions.ts";
import type { NewWait } from "../waits/store.ts";

export interface WaitingFor {
  until?: Date;
  /** Asked after the row is let go, under its lock, so that a wake-up cannot slip between. */
  isOver?(tx: Tx): Promise<boolean>;
}

/** Unwinds the work so that it holds no job. When woken it starts again from what is recorded. */
export class Waiting extends Interruption {
  readonly for: WaitingFor;

  constructor(waitingFor: WaitingFor) {
    super("waiting");
    this.for = waitingFor;
  }
}

/** Gives the work back for any worker to go on with. */
export const handBack = () => new Waiting({ isOver: async () => true });

/** Has the work wait for a person. All that its calls ask for is recorded together, as it lets go. */
export function waitFor({ waits }: { waits: NewWait[] }, wait: NewWait): Waiting {
  waits.push(wait);
  return new Waiting({});
}
