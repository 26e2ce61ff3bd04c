import { createRoute } from "@hono/zod-openapi";
import { z } from "zod";
import type { Core } from "../../db/core.ts";
import { decideRestoredRuns } from "../../robots/control/restored.ts";
import { json, problems, router } from "../http/routing.ts";

const DECISIONS = [
  ["resume", "Resume every run that a restore paused, in all workspaces"],
  ["cancel", "Cancel every run that a restore paused, in all workspaces"],
] as const;

export function restoredRunRoutes(core: Core) {
  const routes = router();
  for (const [decision, summary] of DECISIONS) {
    const route = createRoute({
      method: "post",
      path: `/restored-runs/${decision}`,
      operationId: `${decision}RestoredRuns`,
      summary,
      responses: {
        200: json(z.object({ execution_ids: z.array(z.string()) }), "The runs"),
        ...problems(403),
      },
    });
    routes.openapi(route, async (c) =>
      c.json({ execution_ids: await decideRestoredRuns(core, c.var.actor, decision) }, 200),
    );
  }
  return routes;
}
