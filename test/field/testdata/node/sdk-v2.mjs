// A small server on the TypeScript SDK v2: on stdio, or over HTTP where PORT is set.
// With LEGACY=reject it speaks only 2026-07-28, and with ORIGIN=any it lacks the SDK's guard.
import { createServer } from "node:http";
import { localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, completable, createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

function build() {
  const server = new McpServer({ name: "typescript-v2-sample", version: "1.0.0" }, { capabilities: { logging: {} } });
  server.registerTool(
    "shout",
    { inputSchema: z.object({ text: z.string() }), annotations: { readOnlyHint: true } },
    ({ text }) => ({ content: [{ type: "text", text: `${text}!` }] }),
  );
  server.registerResource("welcome", "note://welcome", {}, (uri) => ({ contents: [{ uri: uri.href, text: "Welcome." }] }));
  server.registerPrompt("greet", { argsSchema: z.object({ name: completable(z.string(), () => ["Ada"]) }) }, ({ name }) => ({
    messages: [{ role: "user", content: { type: "text", text: `Hello, ${name}.` } }],
  }));
  return server;
}

const options = { legacy: process.env.LEGACY };
if (process.env.PORT) {
  const guarded = (request, response) => {
    if (!localhostOriginValidation()(request, response)) return;
    handle(request, response);
  };
  const handle = toNodeHandler(createMcpHandler(build, options));
  createServer(process.env.ORIGIN ? handle : guarded).listen(Number(process.env.PORT), "127.0.0.1");
} else {
  serveStdio(build, options);
}
