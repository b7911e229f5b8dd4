// Connects the official TypeScript client to servers, and lists what each declares.
// Each line of input is a job, and each line of output the error of one, or "".
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

function transport({ url, command }) {
  if (!url) return new StdioClientTransport({ command: command[0], args: command.slice(1), stderr: "ignore" });
  const Transport = url.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(url));
}

async function use(client, job) {
  const options = { timeout: job.timeout };
  await client.connect(transport(job), options);
  const { tools, prompts, resources } = client.getServerCapabilities() ?? {};
  if (tools) await client.listTools(undefined, options);
  if (prompts) await client.listPrompts(undefined, options);
  if (resources) await client.listResources(undefined, options);
  return "";
}

for await (const line of createInterface({ input: process.stdin })) {
  const job = JSON.parse(line);
  const mode = job.revision >= "2026-07-28" ? { pin: job.revision } : "legacy";
  const client = new Client({ name: "cross-check", version: "1" }, { versionNegotiation: { mode } });
  // The transport of HTTP+SSE waits for its endpoint without a limit.
  const error = await Promise.race([use(client, job).catch(String), setTimeout(4 * job.timeout, "The client gave up.")]);
  await client.close().catch(() => {});
  console.log(JSON.stringify(error));
}
process.exit(0);
