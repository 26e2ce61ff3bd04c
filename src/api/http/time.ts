import { z } from "zod";

export const Time = z.iso.datetime();

/** RFC 3339 in UTC, and absent rather than null. */
export const timeOrAbsent = (time: Date | null | undefined) => time?.toISOString();
