// A server on the TypeScript SDK's extensions: on stdio, or over HTTP where PORT is set.
// EXTENSION is tasks or skills. With BROKEN set, it makes a mistake that the SDK lets through.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { localhostOriginValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { McpServer, createMcpHandler } from "@modelcontextprotocol/server";
import { SkillCatalog, SkillsExtension, memorySkillFiles, skillEntry } from "@modelcontextprotocol/server/ext/skills";
import { InMemoryTaskStore, TasksExtension, declaresTasksExtension } from "@modelcontextprotocol/server/ext/tasks";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const broken = Boolean(process.env.BROKEN);
const info = { name: "extension-sample", version: "1.0.0" };
const said = (text, more) => ({ content: [{ type: "text", text }], ...more });

const store = new InMemoryTaskStore();

function withTasks() {
  const tasks = new TasksExtension(store);
  const server = new McpServer(info, { extensions: [tasks] });
  const annotations = { readOnlyHint: true };
  const inBackground = async (context, work) => {
    const handle = await tasks.create(context);
    const task = store.handle(handle.taskId);
    sleep(60).then(() => work(task)).then(task.complete, (error) => task.fail({ code: -32603, message: error.message }));
    return handle;
  };
  const counted = (letters) => said(JSON.stringify({ letters }), { structuredContent: { letters } });

  server.registerTool("count", { inputSchema: z.object({ word: z.string() }), outputSchema: z.object({ letters: z.number() }), annotations },
    ({ word }, context) => inBackground(context, () => counted(broken ? String(word.length) : word.length)));
  server.registerTool("greet", { inputSchema: z.object({}), annotations }, (_, context) => {
    if (!declaresTasksExtension(context)) return said("Hello.");
    return inBackground(context, async (task) => {
      const requestedSchema = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };
      const { name } = await task.requireInput({ name: { method: "elicitation/create", params: { message: "Who are you?", requestedSchema } } });
      return said(`Hello, ${name.content?.name}.`);
    });
  });
  return server;
}

const files = {
  "SKILL.md": "---\nname: tea\ndescription: >\n  Brews tea.\nmetadata:\n  version: \"1.0\"\n---\n\nSee notes/timing.md.\n",
  "notes/timing.md": "Three minutes at 80 °C.\n",
  "cup.png": new Uint8Array([0x89, 0x50, 0x4e, 0x47]),
};

// The twin hashes the files once, and serves them with other line ends.
async function brokenSkills() {
  const entry = await skillEntry("kitchen/tea", files);
  const source = {
    list: async () => ({ skills: [entry] }),
    get: async (uri) => (uri === entry.uri ? entry : undefined),
    read: async (uri) => {
      const content = files[uri.replace("skill://kitchen/tea/", "")];
      return typeof content === "string" ? { text: content.replaceAll("\n", "\r\n") } : content && { bytes: content };
    },
  };
  return new SkillsExtension({ source });
}

async function withSkills() {
  const inKitchen = Object.fromEntries(Object.entries(files).map(([path, content]) => [`kitchen/tea/${path}`, content]));
  const skills = await (broken ? brokenSkills() : SkillCatalog.load(memorySkillFiles(inKitchen)));
  return () => new McpServer(info, { extensions: [skills] });
}

const build = process.env.EXTENSION === "tasks" ? withTasks : await withSkills();
if (process.env.PORT) {
  const isLocal = localhostOriginValidation();
  const handle = toNodeHandler(createMcpHandler(build));
  createServer((request, response) => isLocal(request, response) && handle(request, response)).listen(Number(process.env.PORT), "127.0.0.1");
} else {
  serveStdio(build);
}
