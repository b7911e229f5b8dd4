// Uses specimens with an official client, and prints a line of what it got from each: use.mjs (v1|auto) TARGETS.
// TARGETS is a JSON array, of which each item holds a URL or the words of a command.
const [mode, targets] = process.argv.slice(2);
const isV1 = mode === "v1";
const sdk = isV1
  ? Object.assign({}, ...await Promise.all(["client/index", "client/stdio", "client/sse", "client/streamableHttp", "types"].map((part) => import(`@modelcontextprotocol/sdk/${part}.js`))))
  : { ...await import("@modelcontextprotocol/client"), ...await import("@modelcontextprotocol/client/stdio") };

function transport(target) {
  if (!target[0].startsWith("http://")) return new sdk.StdioClientTransport({ command: target[0], args: target.slice(1) });
  return new (target[0].endsWith("/sse") ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport)(new URL(target[0]));
}

async function use(target) {
  const client = new sdk.Client({ name: "typescript", version: "1" }, {
    capabilities: { roots: {}, sampling: {}, elicitation: { form: {} } },
    ...(isV1 ? {} : { versionNegotiation: { mode } }),
  });
  client.setRequestHandler(isV1 ? sdk.ListRootsRequestSchema : "roots/list", () => ({ roots: [{ uri: "file:///work" }] }));
  client.setRequestHandler(isV1 ? sdk.CreateMessageRequestSchema : "sampling/createMessage", () => ({ role: "assistant", model: "m", content: { type: "text", text: "Short." } }));
  client.setRequestHandler(isV1 ? sdk.ElicitRequestSchema : "elicitation/create", () => ({ action: "decline" }));
  await client.connect(transport(target));

  const call = (name, args, options) => client.callTool({ name, arguments: args }, ...(isV1 ? [undefined] : []), options);
  const { resources } = await client.listResources();
  const got = [await client.listTools(), await client.listPrompts(), await client.readResource({ uri: resources[0].uri })];
  got.push(await call("measure", { text: "two words" }), await call("route", { region: "São Paulo", shard: 3 }), await call("count", {}, { onprogress() {} }));
  got.push(...await Promise.all(["summarize", "ask_name", "list_roots"].map((name) => call(name, {}))));
  await client.close();
  return JSON.stringify(got);
}

for (const target of JSON.parse(targets)) console.log(await use(target));
