import { stringifyJson } from "../lib/json.ts";
import { runProgram } from "../lib/programs.ts";
import { suggest } from "../lib/text.ts";
import { own } from "../lib/tree.ts";
import type { ToolCatalog } from "./schema.ts";
import { type Tool, textResult } from "./tool.ts";

/** A configured program as a tool. It reads the call's arguments as JSON on its standard input. */
export function processTool(catalog: ToolCatalog, name: string, extraArgs: readonly unknown[] = []): Tool {
  const process = own(catalog.processes, name);
  if (!process)
    throw new Error(`There is no process "${name}". ${suggest(name, Object.keys(catalog.processes))}`);
  const args = [
    ...process.args,
    ...extraArgs.map((arg) => (typeof arg === "string" ? arg : stringifyJson(arg))),
  ];
  return {
    name,
    description: `Runs ${process.command}.`,
    inputSchema: { type: "object" },
    effect: process.read_only ? "read-only" : process.idempotent ? "idempotent" : "neither",
    scope: "outside",
    timeout: process.timeout,
    async call(input, { signal, markStarted }) {
      await markStarted();
      const { text, partial } = await runProgram(
        { ...process, args, cwd: catalog.directory },
        stringifyJson(input),
        signal,
      );
      return textResult(text, partial);
    },
  };
}
