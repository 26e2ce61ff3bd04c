import { z } from "zod";
import { ownTypes } from "../events/registry.ts";

export const healthTypes = ownTypes(
  "concern",
  ["acknowledged"],
  z.object({ concern_id: z.string(), kind: z.string(), acknowledged_by: z.string() }),
);
