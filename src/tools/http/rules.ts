import { limitsOf } from "../limits.ts";
import type { HttpTool } from "../schema.ts";
import type { Tool } from "../tool.ts";
import { isSafe, METHODS, parseRoute, permits, restricts, type Target } from "./routes.ts";

export type Rules = Pick<Tool, "effect" | "keyed" | "needsApproval" | "limits">;

type Settings = HttpTool & { name: string };

export const basePathOf = ({ base_url }: HttpTool) => new URL(base_url).pathname.replace(/\/+$/, "");

/** With a document, `operations` says what may be called, unless `methods` narrows that. */
export const routesOf = ({ methods, openapi }: HttpTool) => methods ?? (openapi ? ["*"] : ["GET"]);

/** The methods that some call may use. */
export const methodsOf = (api: HttpTool) =>
  METHODS.filter((method) =>
    routesOf(api).some((each) => [method, "*"].includes(parseRoute(each)?.method ?? "")),
  );

function isNamedExactly(api: HttpTool, target: Target): boolean {
  if (target.id !== undefined && api.operations?.includes(target.id)) return true;
  return routesOf(api).some((each) => !each.includes("*") && parseRoute(each)?.path && permits(each, target));
}

/** What the config says of one request. */
export function rulesFor(api: Settings, target: Target): Rules {
  const { approve, read_only, idempotent } = api;
  const holdsBack = (pattern: string) => restricts(pattern, target, basePathOf(api));
  const isCovered = read_only === true || (read_only || []).some((each) => permits(each, target));
  const reads = isSafe(target.method) || isCovered;
  return {
    effect: reads ? "read-only" : idempotent ? "idempotent" : "neither",
    keyed: !reads && idempotent,
    needsApproval: Array.isArray(approve)
      ? (isSafe(target.method) || !isCovered) && approve.some(holdsBack)
      : (approve ?? !(reads || isNamedExactly(api, target))),
    limits: limitsOf(`http.${api.name}`, api.max_calls, holdsBack),
  };
}

/** What holds for every call to a path that has `{names}` or a `*` in it. A stand-in fits only a pattern's own `*`. */
export const rulesInGeneral = (api: Settings, target: Target) =>
  rulesFor(api, { ...target, path: target.path.replace(/\{[^}]*\}|\*/g, "\0") });
