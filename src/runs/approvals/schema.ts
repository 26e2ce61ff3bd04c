import { z } from "zod";
import { Duration } from "../../lib/duration.ts";

export const ApprovalStatus = z.enum(["pending", "approved", "denied", "cancelled"]);
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

export const ApprovalRules = z.object({
  by: z
    .array(z.string().min(1).max(200))
    .max(200)
    .default([])
    .describe("The chat users who may decide. Only the config file or an admin may name them."),
  timeout: Duration.default("1h").describe("A request that is still open after this long is denied."),
});

/** A tool call that may not run without a person's yes. */
export interface ApprovalRequest {
  agent: string | null;
  tool: string;
  /** The names of the users who may approve it, besides admins. */
  approvers: string[];
  /** As JSON. */
  arguments: string;
  findings: string;
}

declare module "../../db/database.ts" {
  interface Tables {
    /** A view of `waits`. */
    approvals: ApprovalRequest & {
      id: string;
      workspace_id: string;
      execution_id: string;
      call: string;
      fingerprint: string;
      status: ApprovalStatus;
      requested_at: Date;
      expires_at: Date;
      decided_at: Date | null;
      /** A user's id. Null if nobody decided. */
      decided_by: string | null;
      reason: string | null;
    };
  }
}
