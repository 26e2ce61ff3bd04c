import { z } from "zod";

export const Locale = z.enum(["en", "zh"]);
export type Locale = z.infer<typeof Locale>;

export const toLocale = (tag: string): Locale => (/^\s*zh/i.test(tag) ? "zh" : "en");
