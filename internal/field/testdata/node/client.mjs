// Connects the official TypeScript client to a server, and lists what it declares. The argument is a URL, or a command.
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [target, ...args] = process.argv.slice(2);
const options = { timeout: Number(process.env.TIMEOUT_MS ?? 10_000) };

function transport() {
  if (!target.startsWith("http://")) return new StdioClientTransport({ command: target, args, stderr: "ignore" });
  const Transport = target.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(target));
}

async function use(mode) {
  const client = new Client({ name: "cross-check", version: "1" }, { versionNegotiation: { mode } });
  try {
    await client.connect(transport(), options);
    const { tools, prompts, resources } = client.getServerCapabilities() ?? {};
    if (tools) await client.listTools(undefined, options);
    if (prompts) await client.listPrompts(undefined, options);
    if (resources) await client.listResources(undefined, options);
  } finally {
    await client.close();
  }
}

// The transport of HTTP+SSE waits for its endpoint without a limit.
setTimeout(() => {
  console.error("The client gave up.");
  process.exit(1);
}, 4 * options.timeout);
await use(process.env.REVISION >= "2026-07-28" ? { pin: process.env.REVISION } : "legacy");
process.exit(0);
