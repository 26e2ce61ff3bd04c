import { z } from "zod";
import { Role } from "../../access/actor.ts";
import type { Grant } from "../../access/grants.ts";
import { Time, timeOrAbsent } from "../http/time.ts";

export const TokenView = z
  .object({
    id: z.string(),
    user_id: z.string(),
    user: z.string(),
    workspace: z.string(),
    role: Role,
    created_at: Time,
    revoked_at: Time.optional(),
  })
  .meta({ id: "Token" });

export const tokenView = (grant: Grant) =>
  TokenView.parse({
    ...grant,
    created_at: grant.created_at.toISOString(),
    revoked_at: timeOrAbsent(grant.revoked_at),
  });
