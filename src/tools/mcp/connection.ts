import { setTimeout as sleep } from "node:timers/promises";
import type { JSONSchema7 } from "@ai-sdk/provider";
import { type CallToolResult, ProtocolError } from "@modelcontextprotocol/client";
import { hasBigInt } from "../../lib/json.ts";
import type { McpServer } from "../schema.ts";
import { NoAnswer, resultText, type Tool, type ToolArguments, WOULD_ROUND } from "../tool.ts";
import { outputCheck } from "./output-schema.ts";
import { resultOf } from "./result.ts";
import { httpStatusOf, NO_TIMEOUT_MS, openSession, type Session } from "./session.ts";

/** One MCP server, connected when first needed and again after it fails. */
export interface McpConnection {
  listTools(): Promise<Tool[]>;
  isBusy(): boolean;
  close(): Promise<void>;
}

type Listed = Awaited<ReturnType<Session["list"]>>;

/** A server that is busy with a long call may be slow to list its tools, and its last list then stands. */
const RELIST_WAIT_MS = 3000;

export function connectMcp(name: string, server: McpServer, cwd: string): McpConnection {
  let current: Session | undefined;
  let listing: Promise<Listed> | undefined;
  let listed: { by: Session; tools: Listed } | undefined;
  let calls = 0;
  /** Sessions that are of no more use. They are ended once no call still waits on one. */
  const expired = new Set<Session>();

  function session(): Session {
    if (current) return current;
    const opened = openSession(name, server, cwd, () => forget(opened));
    current = opened;
    return opened;
  }

  function forget(ended: Session): void {
    if (current === ended) current = undefined;
  }

  function retire(useless: Session): void {
    forget(useless);
    expired.add(useless);
  }

  /** Asked anew for each piece of work, since a server that was redeployed tells nobody. */
  async function list(): Promise<Listed> {
    const by = session();
    await by.client;
    try {
      listed = { by, tools: await by.list() };
      return listed.tools;
    } catch (error) {
      retire(by);
      // A session that has worked may have been lost to a restart.
      if (listed?.by === by) return list();
      throw by.explain(error);
    }
  }

  function latestTools(): Promise<Listed> {
    listing ??= whileBusy(list).finally(() => {
      listing = undefined;
    });
    if (!listed || listed.by !== current) return listing;
    return Promise.race([listing, sleep(RELIST_WAIT_MS, listed.tools, { ref: false })]);
  }

  async function call(
    tool: string,
    args: ToolArguments,
    signal: AbortSignal,
    renew = true,
  ): Promise<CallToolResult> {
    const used = session();
    const { explain } = used;
    const client = await used.client;
    try {
      // Calls end by our own deadline, which follows the product's clock.
      return await client.callTool({ name: tool, arguments: args }, { signal, timeout: NO_TIMEOUT_MS });
    } catch (error) {
      // A restarted server refuses the old session before it runs anything, so this repeats nothing.
      const status = httpStatusOf(error);
      if (!renew || (status !== 404 && status !== 400)) {
        const wasRefused = error instanceof ProtocolError || (typeof status === "number" && status < 500);
        throw wasRefused ? explain(error) : new NoAnswer(explain(error).message);
      }
      retire(used);
      return call(tool, args, signal, false);
    }
  }

  async function whileBusy<T>(work: () => Promise<T>): Promise<T> {
    calls++;
    try {
      return await work();
    } finally {
      if (--calls === 0) {
        for (const each of expired) void each.close();
        expired.clear();
      }
    }
  }

  return {
    isBusy: () => calls > 0,
    async close() {
      listed = undefined;
      await Promise.all([current, ...expired].map((each) => each?.close()));
    },
    async listTools() {
      return (await latestTools()).map(
        ({ name: tool, description = "", inputSchema, outputSchema, annotations }): Tool => ({
          name: `${name}.${tool}`,
          description,
          inputSchema: inputSchema as JSONSchema7,
          effect: annotations?.readOnlyHint
            ? "read-only"
            : annotations?.idempotentHint
              ? "idempotent"
              : "neither",
          scope: "outside",
          destructive: annotations?.destructiveHint === true && !annotations.readOnlyHint,
          approvers: server.approvers,
          timeout: server.timeout,
          async call(args, { owner, signal, markStarted }) {
            // Over HTTP the MCP library writes the request, and it knows no bigint.
            if (server.url && hasBigInt(args)) throw new Error(`The tool did not run. ${WOULD_ROUND}`);
            const checkOutput = await outputCheck(outputSchema, { owner, signal });
            await markStarted();
            const result = await whileBusy(() => call(tool, args, signal));
            if (result.isError) throw new Error(resultText(resultOf(result)));
            await checkOutput(result);
            return resultOf(result);
          },
        }),
      );
    },
  };
}
