// A server with a bug that takes an id which it never lists: one closed account has no balance.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "accounts", version: "1.0.0" });
server.registerTool("balance", { inputSchema: { account: z.string() }, outputSchema: { cents: z.number() } }, ({ account }) => {
  const structuredContent = { cents: account === "DE-7741-0093" ? null : 100 };
  return { content: [{ type: "text", text: JSON.stringify(structuredContent) }], structuredContent };
});
await server.connect(new StdioServerTransport());
