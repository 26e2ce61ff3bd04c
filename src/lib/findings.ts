import pLimit from "p-limit";
import { z } from "zod";

/** What one of `doctor`'s checks found out about one thing. */
export const Finding = z
  .object({
    subject: z.string(),
    status: z.enum(["ok", "warning", "failed"]),
    detail: z.string(),
    fix: z.string().optional(),
  })
  .meta({ id: "Finding" });
export type Finding = z.infer<typeof Finding>;

/** Checks a few things at a time, so that a slow one holds up little and no service is flooded. */
export const checkEach = <T>(things: T[], check: (thing: T) => Promise<Finding>) =>
  pLimit(8).map(things, (thing) => check(thing));

export type Diagnosis = Omit<Finding, "subject">;
