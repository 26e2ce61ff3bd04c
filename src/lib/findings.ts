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

const LANES = 8;

/** Checks a few things at a time, so that a slow one holds up little and no service is flooded. */
export async function mapInLanes<T>(things: T[], check: (thing: T) => Promise<Finding>): Promise<Finding[]> {
  const findings: Finding[] = [];
  const waiting = things.entries();
  const lane = async () => {
    for (const [at, thing] of waiting) findings[at] = await check(thing);
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  return findings;
}
