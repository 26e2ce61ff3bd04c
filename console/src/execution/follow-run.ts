import type { TriggerReply } from "watchbill/sdk";
import { navigate, path } from "../data/url.ts";

/** Goes to the run that a trigger started, or throws the reason why it started none. */
export function followRun({ accepted, execution_id, message }: TriggerReply): void {
  if (!accepted || !execution_id) throw new Error(message);
  navigate(path`/executions/${execution_id}`);
}
