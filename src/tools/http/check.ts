import { suggest } from "../../lib/text.ts";
import type { Fault, Path } from "../../lib/tree.ts";
import { patternsOf } from "../limits.ts";
import type { Operation } from "../openapi/operation.ts";
import type { HttpTool } from "../schema.ts";
import { mayFit, parseRoute, ROUTE_FORM } from "./routes.ts";
import { basePathOf, methodsOf, routesOf } from "./rules.ts";

/** A pattern that fits nothing was mistyped, and what it was meant to hold back would run freely. */
export function checkApi(api: HttpTool, at: Path, operations?: Operation[]): Fault[] {
  function whatIsWrong(pattern: string): string | undefined {
    const route = parseRoute(pattern);
    if (operations) {
      if (operations.some((each) => mayFit(pattern, each))) return undefined;
      const ids = operations.map(({ id }) => id);
      const hint = /\s/.test(pattern)
        ? `A path starts after ${basePathOf(api) || "the host"}, and has * for what varies.`
        : suggest(pattern, ids);
      return `"${pattern}" fits none of the chosen operations. ${hint}`;
    }
    if (!route) return ROUTE_FORM;
    const isAllowed = (method: ReturnType<typeof methodsOf>[number]) =>
      routesOf(api).some((each) => {
        const { method: allowed, path = "*" } = parseRoute(each) ?? {};
        // Each * may be any number of segments, so only a path without one rules a pattern out.
        return (
          [method, "*"].includes(allowed ?? "") &&
          mayFit(path.includes("*") ? route.method : pattern, { method, path })
        );
      });
    return methodsOf(api).some(isAllowed)
      ? undefined
      : `"${pattern}" fits no request that methods allows: ${routesOf(api).join(", ")}.`;
  }
  const names = [
    ...new Set(operations?.flatMap(({ inputs }) => inputs.flatMap(({ name, key }) => [name, key]))),
  ];
  return [
    ...patternsOf(api).flatMap(({ pattern, path }) => {
      const message = whatIsWrong(pattern);
      return message ? [{ path: [...at, ...path], message }] : [];
    }),
    ...Object.keys(api.fixed)
      .filter((name) => !names.includes(name))
      .map((name) => ({
        path: [...at, "fixed", name],
        message: `None of the chosen operations takes "${name}". ${suggest(name, names)}`,
      })),
  ];
}
