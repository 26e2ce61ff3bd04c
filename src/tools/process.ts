import type { Catalog } from "../agents/catalog.ts";
import { stringifyJson } from "../lib/json.ts";
import { runProgram } from "../lib/programs.ts";
import { suggest } from "../lib/text.ts";
import { own } from "../lib/tree.ts";
import type { OutsideTool } from "./tool.ts";

/** A configured program as a tool. It reads the call's arguments as JSON on its standard input. */
export function processTool(catalog: Catalog, name: string, extraArgs: readonly unknown[] = []): OutsideTool {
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
    readOnly: process.read_only,
    idempotent: process.idempotent,
    timeout: process.timeout,
    call: (input, signal) =>
      runProgram({ ...process, args, cwd: catalog.directory }, stringifyJson(input), signal),
  };
}
