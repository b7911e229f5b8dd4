// A small server on the TypeScript SDK v1: on stdio, or over HTTP where PORT is set.
// With SESSIONS=on it keeps them, with SSE=on it speaks HTTP+SSE, and with CURE=on it refuses a foreign Origin.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { completable } from "@modelcontextprotocol/sdk/server/completable.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";

function connect(transport) {
  const server = new McpServer({ name: "typescript-v1-sample", version: "1.0.0" }, { capabilities: { logging: {} } });
  server.registerTool(
    "measure",
    { inputSchema: { text: z.string() }, outputSchema: { length: z.number() }, annotations: { readOnlyHint: true } },
    ({ text }) => ({ content: [{ type: "text", text: JSON.stringify({ length: text.length }) }], structuredContent: { length: text.length } }),
  );
  server.registerResource("motto", "note://motto", {}, (uri) => ({ contents: [{ uri: uri.href, text: "Measure twice." }] }));
  server.registerPrompt("greet", { argsSchema: { name: completable(z.string(), () => ["Ada"]) } }, ({ name }) => ({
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

async function serveSSE(request, response) {
  // The transport's own option checks only the POSTs.
  if (process.env.CURE) {
    if (request.headers.origin) return response.writeHead(403).end();
  }
  const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
  if (request.method === "GET" && pathname === "/sse") {
    const transport = new SSEServerTransport("/messages", response);
    sessions.set(transport.sessionId, transport);
    response.on("close", () => sessions.delete(transport.sessionId));
    return connect(transport);
  }
  const transport = request.method === "POST" && sessions.get(searchParams.get("sessionId"));
  return transport ? transport.handlePostMessage(request, response) : response.writeHead(404).end();
}

if (process.env.PORT) {
  createServer(process.env.SSE ? serveSSE : serve).listen(Number(process.env.PORT), "127.0.0.1");
} else {
  await connect(new StdioServerTransport());
}
