import type { JSONSchema7 } from "@ai-sdk/provider";
import {
  type CallToolResult,
  Client,
  ProtocolError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { toMs } from "../../lib/duration.ts";
import { describeError } from "../../lib/errors.ts";
import { fetchForLibrary } from "../../lib/http/fetch.ts";
import { limitBehind } from "../../lib/http/limits.ts";
import { hasBigInt, mayBeRounded, stringifyJson } from "../../lib/json.ts";
import { VERSION } from "../../lib/version.ts";
import type { McpServer } from "../schema.ts";
import { NoAnswer, type Tool, type ToolArguments, textResult, WOULD_ROUND } from "../tool.ts";
import { ACCEPT_ANY_OUTPUT, outputCheck } from "./output-schema.ts";
import { MAX_MCP_MESSAGE_SIZE, stdioTransport } from "./stdio.ts";

/** One MCP server, connected when first needed and again after it fails. */
export interface McpConnection {
  listTools(): Promise<Tool[]>;
  isBusy(): boolean;
  close(): Promise<void>;
}

/** `npx` may have to download the server first. */
const MIN_START_MS = 60_000;
/** Calls end by our own deadline, which follows the product's clock. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** How long a request outlasts its call, so that the call's own deadline comes first. */
const LINGER_MS = 5000;
/** The stream of a server's notifications is opened anew this often, in case it has gone silent. */
const LISTEN_MS = 600_000;
const MAX_UNREAD_ANSWERS = 100;

const NOT_EXACT = "[an integer too large to be read exactly]";

function textOfResult({ content = [], structuredContent }: CallToolResult): string {
  if (content.length === 0 && structuredContent !== undefined)
    return stringifyJson(structuredContent, (_, value) => (mayBeRounded(value) ? NOT_EXACT : value));
  const texts = content.map((block) => {
    if (block.type === "text") return block.text;
    if (block.type === "resource_link") return `${block.name}: ${block.uri}`;
    if (block.type !== "resource") return `[${block.mimeType} content, not shown]`;
    return "text" in block.resource ? block.resource.text : `[${block.resource.uri}, not shown]`;
  });
  return texts.join("\n");
}

const httpStatusOf = (error: unknown) => (error as { status?: unknown } | undefined)?.status;

function httpTransport({ url = "", headers, timeout }: McpServer): Transport {
  // The library leaves a request open when its call is given up.
  const timeoutMs = ({ method }: { method?: string }) =>
    Math.min(toMs(timeout) + (method === "GET" ? LISTEN_MS : LINGER_MS), NO_TIMEOUT_MS);
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    fetch: fetchForLibrary({ maxBytes: MAX_MCP_MESSAGE_SIZE }, timeoutMs),
  });
}

class NotReading extends Error {}

/** The library answers each of a server's own requests, such as pings, however many pile up. */
function limitUnreadAnswers(transport: Transport): void {
  const send = transport.send.bind(transport);
  let unread = 0;
  transport.send = async (message, options) => {
    if ("method" in message) return send(message, options);
    if (unread >= MAX_UNREAD_ANSWERS)
      return transport.onerror?.(new NotReading("it sends requests faster than it reads their answers"));
    unread++;
    await send(message, options).finally(() => unread--);
  };
}

export function connectMcp(name: string, server: McpServer, cwd: string): McpConnection {
  let session: ReturnType<typeof open> | undefined;
  let calls = 0;
  /** Ends sessions that the server has forgotten, once no call still waits to be refused on one. */
  const expired = new Set<() => Promise<void>>();

  function open() {
    const { command } = server;
    const stdio = command ? stdioTransport({ ...server, command, cwd }) : undefined;
    const transport = stdio ?? httpTransport(server);
    limitUnreadAnswers(transport);
    const client = new Client(
      { name: "watchbill", version: VERSION },
      { jsonSchemaValidator: ACCEPT_ANY_OUTPUT },
    );
    const timeout = Math.max(toMs(server.timeout), stdio ? MIN_START_MS : 0);
    /** Why we hung up, which the library would report only as a closed connection. */
    let excess: Error | undefined;
    const explain = (error: unknown) => {
      const said = stdio?.lastWords();
      return new Error(
        `MCP server "${name}" failed: ${excess ? `${excess.message}.` : describeError(error)}${said ? ` (it said: ${said})` : ""}`,
      );
    };
    const forget = () => {
      if (session?.client === client) session = undefined;
    };
    const close = () => {
      forget();
      return transport.close().catch(() => {});
    };
    client.onclose = forget;
    // Left open, a call whose answer was too large would wait for its timeout.
    client.onerror = (error) => {
      if (excess) return;
      excess = error instanceof NotReading ? error : limitBehind(error);
      if (excess) void close();
    };
    const tools = client
      .connect(transport, { timeout })
      .then(async () => (await client.listTools(undefined, { timeout })).tools)
      .catch(async (error: unknown) => {
        await close();
        throw explain(error);
      });
    return { client, tools, explain, forget, close };
  }

  async function call(
    tool: string,
    args: ToolArguments,
    signal: AbortSignal,
    renew = true,
  ): Promise<CallToolResult> {
    session ??= open();
    const { client, tools, explain, forget, close } = session;
    await tools;
    try {
      return await client.callTool({ name: tool, arguments: args }, { signal, timeout: NO_TIMEOUT_MS });
    } catch (error) {
      // A restarted server refuses the old session before it runs anything, so this repeats nothing.
      const status = httpStatusOf(error);
      if (!renew || (status !== 404 && status !== 400)) {
        const wasRefused = error instanceof ProtocolError || (typeof status === "number" && status < 500);
        throw wasRefused ? explain(error) : new NoAnswer(explain(error).message);
      }
      forget();
      expired.add(close);
      return call(tool, args, signal, false);
    }
  }

  async function whileBusy<T>(work: () => Promise<T>): Promise<T> {
    calls++;
    try {
      return await work();
    } finally {
      if (--calls === 0) {
        for (const close of expired) void close();
        expired.clear();
      }
    }
  }

  return {
    isBusy: () => calls > 0,
    close: async () => session?.close(),
    async listTools() {
      session ??= open();
      const { tools } = session;
      return (await whileBusy(() => tools)).map(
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
            if (result.isError) throw new Error(textOfResult(result));
            await checkOutput(result);
            return textResult(textOfResult(result));
          },
        }),
      );
    },
  };
}
