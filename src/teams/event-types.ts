import { z } from "zod";
import { ownTypes } from "../events/registry.ts";

const CHANGES = ["created", "updated", "deleted"] as const;

export const teamTypes = [
  ...ownTypes("team", CHANGES, z.object({ team_id: z.int(), team: z.string() })),
  ...ownTypes(
    "topology",
    [...CHANGES, "member.added", "member.removed", "edge.added", "edge.updated", "edge.removed"],
    z.object({ topology_id: z.int(), topology: z.string() }),
  ),
  ...ownTypes(
    "binding",
    CHANGES,
    z.object({ binding_id: z.int(), agent_id: z.int(), entity_type: z.string(), entity_id: z.int() }),
  ),
  ...ownTypes("template", ["saved", "deleted"], z.object({ template: z.string() })),
  ...ownTypes("import", ["completed"], z.object({ source: z.string() })),
];
