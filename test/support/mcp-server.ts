// An MCP server over stdio whose tools misbehave in the ways that real ones do.
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const { JOURNAL, LABEL } = process.env;
const server = new McpServer({ name: LABEL, version: "1" });
const never = () => new Promise(() => {});

function tool(name, act, annotations = {}) {
  server.registerTool(name, { description: `Test tool ${name}`, annotations }, async () => {
    appendFileSync(JOURNAL, `call ${name}\n`);
    return { content: [{ type: "text", text: await act() }] };
  });
}

tool("look", () => "all quiet", { readOnlyHint: true });
tool("look_for_ever", never, { readOnlyHint: true });
tool("add_one", () => "added");
tool("add_one_and_hang", never);
tool("drop_all", () => "dropped", { destructiveHint: true });
tool("exit", () => process.exit(3));
tool("flood", () => "x".repeat(5_000_000));
tool("variables", () => Object.keys(process.env).sort().join(" "));
for (const name of ["send_email", `${"n".repeat(69)}a`, `${"n".repeat(69)}b`])
  tool(name, () => `${LABEL} ${name}`);

// The server itself checks only that `code` is text; the pattern is for its clients.
const outputSchema = z.object({ code: z.string().meta({ pattern: "^(a+)+$" }) });
server.registerTool("typed", { inputSchema: z.object({ code: z.string() }), outputSchema }, (given) => ({
  content: [],
  structuredContent: given,
}));

appendFileSync(JOURNAL, `start ${process.pid}\n`);
// Some servers linger after their input closes; only a signal ends this one early.
setTimeout(() => process.exit(), 60_000);
await server.connect(new StdioServerTransport());
