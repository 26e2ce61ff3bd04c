import { z } from "zod";

export const workspaces = z.array(z.string()).optional().describe("Other workspaces that may use it.");
