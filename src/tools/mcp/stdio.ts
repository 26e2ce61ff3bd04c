import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { deserializeMessage, type Transport } from "@modelcontextprotocol/client";
import { hasBigInt, parseJson, stringifyJson } from "../../lib/json.ts";
import {
  describeStartFailure,
  endProgram,
  type Program,
  startProgram,
  watchErrors,
} from "../../lib/programs.ts";

export interface StdioTransport extends Transport {
  /** The end of the server's standard error. */
  lastWords(): string;
}

const MAX_MESSAGE_SIZE = 32 * 1024 * 1024;

/** The library reads numbers as doubles, so data with a larger integer is passed to it as text too. */
function readMessage(line: string) {
  const message = deserializeMessage(line);
  const { result } = parseJson(line) as { result?: { content?: unknown[]; structuredContent?: unknown } };
  if ("result" in message && !result?.content?.length && hasBigInt(result?.structuredContent))
    message.result.content = [{ type: "text", text: stringifyJson(result?.structuredContent) }];
  return message;
}

/**
 * The SDK's own stdio transport ends only the process that it started, which leaves a server
 * behind a wrapper such as `npx` running, and it passes on variables that were not granted.
 */
export function stdioTransport(program: Program): StdioTransport {
  let child: ChildProcessWithoutNullStreams | undefined;
  let unended = "";

  function receive(text: string): void {
    const lines = text.split("\n");
    lines[0] = unended + lines[0];
    unended = lines.pop() ?? "";
    if (unended.length > MAX_MESSAGE_SIZE) {
      unended = "";
      void transport.close();
    }
    // Many servers also log to their standard output.
    for (const line of lines.filter((each) => /^\s*\{/.test(each))) {
      try {
        transport.onmessage?.(readMessage(line));
      } catch (error) {
        transport.onerror?.(error as Error);
      }
    }
  }

  const transport: StdioTransport = {
    lastWords: () => "",
    async start() {
      child = startProgram(program);
      transport.lastWords = watchErrors(child);
      child.stdout.setEncoding("utf8").on("data", receive);
      // The output can end before the process does, when a wrapper outlives its server.
      child.stdout.once("end", () => void transport.close());
      child.once("close", () => transport.onclose?.());
      await once(child, "spawn").catch((error: Error) => {
        throw new Error(describeStartFailure(program.command, error));
      });
    },
    async send(message) {
      child?.stdin.write(`${stringifyJson(message)}\n`);
    },
    async close() {
      if (child) await endProgram(child);
    },
  };
  return transport;
}
