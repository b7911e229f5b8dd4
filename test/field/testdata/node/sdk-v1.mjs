// A small server on the TypeScript SDK v1: on stdio, or over HTTP where PORT is set.
// With SESSIONS=on it keeps them, and with CURE=on it refuses a foreign Origin.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

function connect(transport) {
  const server = new McpServer({ name: "typescript-v1-sample", version: "1.0.0" });
  server.registerTool(
    "measure",
    { inputSchema: { text: z.string() }, outputSchema: { length: z.number() }, annotations: { readOnlyHint: true } },
    ({ text }) => ({ content: [{ type: "text", text: JSON.stringify({ length: text.length }) }], structuredContent: { length: text.length } }),
  );
  server.registerResource("motto", "note://motto", {}, (uri) => ({ contents: [{ uri: uri.href, text: "Measure twice." }] }));
  server.registerPrompt("greet", { argsSchema: { name: z.string() } }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Hello, ${name}.` } }],
  }));
  return server.connect(transport);
}

const sessions = new Map();

async function serve(request, response) {
  const id = process.env.SESSIONS && request.headers["mcp-session-id"];
  if (id) {
    return sessions.has(id) ? sessions.get(id).handleRequest(request, response) : response.writeHead(404).end();
  }
  const transport = new StreamableHTTPServerTransport({
    ...(process.env.SESSIONS && {
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => sessions.set(id, transport),
      onsessionclosed: (id) => sessions.delete(id),
    }),
    ...(process.env.CURE && { enableDnsRebindingProtection: true, allowedOrigins: ["https://your.site"] }),
  });
  await connect(transport);
  await transport.handleRequest(request, response);
}

if (process.env.PORT) {
  createServer(serve).listen(Number(process.env.PORT), "127.0.0.1");
} else {
  await connect(new StdioServerTransport());
}
