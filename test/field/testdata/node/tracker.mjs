#!/usr/bin/env node
// An in-memory issue tracker. BUG=<name> turns on one planted bug.
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { completable } from "@modelcontextprotocol/sdk/server/completable.js";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const bug = (name) => process.env.BUG === name;

const users = new Map([["ada", "Ada Okafor"], ["bram", "Bram de Vries"], ["chen", "Chen Wei"]].map(([login, name]) => [login, { login, name, unread: 0 }]));
const projects = new Map();
const issues = new Map();
let ticks = 0;
// A logical clock, so that the same calls always give the same answers.
const now = () => new Date(Date.UTC(2025, 2, 3, 9, ticks++)).toISOString();

// The SDK turns a thrown error into an isError result with its message.
const refuse = (message) => { throw new Error(message); };
const projectOf = (key) => projects.get(key) ?? refuse(`Project ${key} not found`);
const issueOf = (id) => issues.get(id) ?? refuse(`Issue ${id} not found`);
const userOf = (login) => users.get(login) ?? refuse(`No user with login "${login}". Use list_users to see who can be assigned.`);
const issuesIn = (key) => [...issues.values()].filter((i) => !key || i.projectKey === key);
const text = (t) => ({ content: [{ type: "text", text: t }] });
const json = (value) => text(JSON.stringify(value, null, 2));
const structured = (value) => ({ ...json(value), structuredContent: value });
const view = ({ comments, links, closedAt, ...issue }) => issue;

function addProject(key, name, description) {
  projects.set(key, { key, name, description, nextNumber: 1 });
}
function addIssue(projectKey, fields) {
  const id = `${projectKey}-${projectOf(projectKey).nextNumber++}`;
  issues.set(id, { id, projectKey, status: "open", priority: "medium", labels: [], ...fields, createdAt: now(), comments: [], links: [] });
  return issues.get(id);
}
function setStatus(issue, status) {
  issue.status = status;
  issue.closedAt = status === "closed" ? now() : undefined;
}
function depthOf(issue) {
  let depth = 0;
  for (let at = issue; at.parentId; at = issues.get(at.parentId)) depth++;
  return depth;
}
function blockedBy(issue) {
  return issue.links.filter((l) => l.type === "blocks").flatMap((l) => [l.issueId, ...blockedBy(issues.get(l.issueId))]);
}
async function notify(login) {
  userOf(login).unread++;
}

addProject("WEB", "Website", "The public site and its checkout");
addProject("API", "Public API");
addIssue("WEB", { title: "Checkout redesign", description: "Umbrella for the new checkout flow.", priority: "high", assignee: "ada", labels: ["epic"] });
addIssue("WEB", { title: "Pay button overlaps the footer", description: "Seen on Safari at narrow widths.", parentId: "WEB-1", labels: ["bug"], estimate: 2 });
addIssue("WEB", { title: "Translate the cookie banner", description: "German and French first.", status: "in_progress", assignee: "bram", dueDate: "2025-04-01" });
addIssue("API", { title: "Rate limit headers are missing", description: "Responses with status 429 carry no Retry-After.", priority: "urgent", labels: ["bug"], estimate: 3 });

const Status = z.enum(["open", "in_progress", "in_review", "closed"]);
const Priority = z.enum(["low", "medium", "high", "urgent"]);
const issueId = z.string().describe("Issue ID, e.g. WEB-12");
const projectKey = z.string().describe("Key of the project");
const Title = z.string().min(1).max(200);
const Labels = z.array(z.string().min(1).max(40)).max(10);
const Issue = z.object({
  id: z.string(), projectKey: z.string(), title: z.string(), description: z.string().optional(), status: Status, priority: Priority,
  labels: z.array(z.string()), assignee: z.string().optional(), parentId: z.string().optional(), dueDate: z.iso.date().optional(),
  estimate: z.number().optional(), createdAt: z.iso.datetime(),
});
const READ = { readOnlyHint: true, openWorldHint: false };
const ADD = { readOnlyHint: false, destructiveHint: false, openWorldHint: false };
const CHANGE = { readOnlyHint: false, destructiveHint: true, openWorldHint: false };

const server = new McpServer({ name: "tracker", version: "1.4.0" });
const tool = (name, description, annotations, inputSchema, outputSchema, handler) =>
  server.registerTool(name, { description, annotations, inputSchema, outputSchema }, handler);

tool("list_users", "List the members of the workspace", READ, {}, undefined, () => json([...users.values()]));

tool("list_projects", "List all projects with their issue counts", READ, {},
  { projects: z.array(z.object({ key: z.string(), name: z.string(), issueCount: z.number().int() })) },
  () => structured({ projects: [...projects.values()].map(({ key, name }) => ({ key, name, issueCount: issuesIn(key).length })) }));

tool("create_project", "Create a new project", ADD, {
  key: z.string().regex(/^[A-Z]{2,8}$/).describe("Short uppercase key used as the prefix of issue IDs"),
  name: z.string().min(1).max(80), description: z.string().optional(),
}, undefined, ({ key, name, description }) => {
  if (projects.has(key)) refuse(`A project with key ${key} already exists`);
  addProject(key, name, description);
  return text(`Created project "${name}" with key ${key}.`);
});

tool("get_project_stats", "Get progress figures for a project", READ, { projectKey },
  { total: z.number().int(), closed: z.number().int(), percentComplete: z.number().min(0).max(100), remainingPoints: bug("fractional-points") ? z.number().int() : z.number() }, (args) => {
    const all = issuesIn(projectOf(args.projectKey).key);
    const open = all.filter((i) => i.status !== "closed");
    const closed = all.length - open.length;
    const percentComplete = all.length ? Math.round((100 * closed) / all.length) : 0;
    return structured({ total: all.length, closed, percentComplete, remainingPoints: open.reduce((n, i) => n + (i.estimate ?? 0), 0) });
  });

tool("create_issue", "Create an issue in a project. Pass parentId to create it as a sub-issue.", ADD, {
  projectKey, title: Title, description: z.string().max(10000).optional().describe("Markdown body"), priority: Priority.default("medium"),
  labels: Labels.optional(), assignee: z.string().optional().describe("Login of the assignee"), parentId: issueId.optional(),
  dueDate: z.iso.date().optional(), estimate: z.number().min(0).max(100).optional().describe("Story points"),
}, Issue.shape, ({ projectKey, ...fields }) => {
  projectOf(projectKey);
  if (fields.assignee !== undefined) userOf(fields.assignee);
  if (fields.parentId !== undefined && issueOf(fields.parentId).projectKey !== projectKey) refuse("A sub-issue must be in the same project as its parent");
  const issue = view(addIssue(projectKey, fields));
  if (bug("long-body-link") && issue.description?.length > 1000) {
    // Point at a long body rather than echo it.
    return { content: [{ type: "text", text: `Created ${issue.id}.` }, { type: "resource", uri: `tracker://issues/${issue.id}` }], structuredContent: issue };
  }
  return structured(issue);
});

tool("get_issue", "Get one issue with its links and, optionally, its comments", READ, { issueId, includeComments: z.boolean().default(false) }, {
  issue: Issue, depth: z.number().int().describe("Number of parents above this issue"),
  links: z.array(z.object({ type: z.string(), issueId: z.string(), title: z.string() })),
  comments: z.array(z.object({ id: z.string(), body: z.string(), createdAt: z.iso.datetime() })).optional(),
}, (args) => {
  const issue = issueOf(args.issueId);
  const links = issue.links.map((link) => ({ ...link, title: issues.get(link.issueId).title }));
  return structured({ issue: view(issue), depth: depthOf(issue), links, ...(args.includeComments && { comments: issue.comments }) });
});

function decodeCursor(cursor) {
  const decoded = Buffer.from(cursor, "base64url").toString();
  return Number(/^\{"offset":(\d{1,9})\}$/.exec(decoded)?.[1] ?? refuse("Invalid cursor. Pass the nextCursor of the previous page."));
}

tool("list_issues", "List issues, oldest first, with optional filters", READ, {
  projectKey: projectKey.optional(),
  filter: z.object({ status: z.array(Status), priority: Priority, assignee: z.string(), label: z.string(), dueBefore: z.iso.date() }).partial().optional(),
  limit: z.number().int().min(1).max(100).default(20), cursor: z.string().optional().describe("Pagination cursor from a previous call"),
}, { issues: z.array(Issue), nextCursor: z.string().optional() }, ({ projectKey, filter: f = {}, limit, cursor }) => {
  if (projectKey) projectOf(projectKey);
  const found = issuesIn(projectKey).filter((i) => (!f.status?.length || f.status.includes(i.status)) && (!f.priority || i.priority === f.priority) &&
    (!f.assignee || i.assignee === f.assignee) && (!f.label || i.labels.includes(f.label)) && (!f.dueBefore || i.dueDate < f.dueBefore));
  if (bug("no-match-unstructured") && !found.length) return text("No issues match these filters.");
  const start = cursor ? decodeCursor(cursor) : 0;
  const nextCursor = start + limit < found.length ? Buffer.from(JSON.stringify({ offset: start + limit })).toString("base64url") : undefined;
  return structured({ issues: found.slice(start, start + limit).map(view), nextCursor });
});

tool("search_issues", "Full-text search over issue titles and descriptions", READ, {
  query: z.string().min(1).max(200).describe("Text to look for (case-insensitive)"), includeClosed: z.boolean().default(false),
}, undefined, ({ query, includeClosed }) => {
  // Some clients paste the query from a URL.
  const needle = bug("percent-query") ? decodeURIComponent(query) : query;
  const pattern = new RegExp(needle.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const hits = issuesIn().filter((i) => (includeClosed || i.status !== "closed") && pattern.test(`${i.title}\n${i.description ?? ""}`));
  return json({ count: hits.length, results: hits.map(({ id, title, status }) => ({ id, title, status })) });
});

tool("update_issue", "Update an issue. Omitted fields are kept; null clears a field.", CHANGE, {
  issueId, title: Title.optional(), status: Status.optional(), priority: Priority.optional(), labels: Labels.optional(),
  assignee: z.string().nullable().optional(), dueDate: z.iso.date().nullable().optional(), parentId: issueId.nullable().optional(),
}, Issue.shape, ({ issueId, status, ...changes }) => {
  const issue = issueOf(issueId);
  if (changes.assignee != null) userOf(changes.assignee);
  if (changes.parentId != null) {
    const parent = issueOf(changes.parentId);
    if (parent.projectKey !== issue.projectKey) refuse("A sub-issue must be in the same project as its parent");
    // Walk all the way up, since the issue may be any ancestor of its new parent.
    for (let at = parent; at; at = issues.get(at.parentId)) {
      if (at === issue) refuse("An issue cannot be its own ancestor");
    }
  }
  for (const [field, value] of Object.entries(changes)) {
    if (value === null) delete issue[field];
    else issue[field] = value;
  }
  if (bug("reopen-unassigned") && issue.status === "closed" && status && status !== "closed") {
    // Tell the assignee about the reopening once the answer is out.
    setImmediate(() => users.get(issue.assignee).unread++);
  }
  if (status) setStatus(issue, status);
  return structured(view(issue));
});

tool("bulk_transition", "Move several issues to the same status. Issues that cannot be moved are skipped.", CHANGE,
  { issueIds: z.array(issueId).min(1).max(50), status: Status },
  { updated: z.array(z.string()), skipped: z.array(z.object({ issueId: z.string(), reason: z.string() })) }, async ({ issueIds, status }, extra) => {
    const result = { updated: [], skipped: [] };
    for (const id of issueIds) {
      const progressToken = extra._meta?.progressToken;
      if (bug("repeated-id-progress") && progressToken !== undefined) {
        await extra.sendNotification({ method: "notifications/progress", params: { progressToken, progress: issueIds.indexOf(id) + 1, total: issueIds.length } });
      }
      const issue = issues.get(id);
      if (!issue) result.skipped.push({ issueId: id, reason: "not found" });
      else if (issue.status === status) {
        console.error(`[bulk] ${id} is already ${status}, skipping`);
        result.skipped.push({ issueId: id, reason: `already ${status}` });
      } else {
        setStatus(issue, status);
        result.updated.push(id);
      }
    }
    return structured(result);
  });

tool("add_comment", "Comment on an issue", ADD, {
  issueId, body: z.string().min(1).max(5000), notify: z.array(z.string()).max(10).optional().describe("Logins to notify about the comment"),
}, undefined, async (args) => {
  const issue = issueOf(args.issueId);
  const id = `${issue.id}#c${issue.comments.length + 1}`;
  issue.comments.push({ id, body: args.body, createdAt: now() });
  if (bug("empty-notify-hang") && args.notify) {
    await new Promise((resolve) => {
      let pending = args.notify.length;
      const settled = () => --pending || resolve();
      for (const login of args.notify) notify(login).then(settled, settled);
    });
    return text(`Added comment ${id} to ${issue.id}.`);
  }
  // Notifications are best effort and must not hold up the answer.
  for (const login of args.notify ?? []) {
    const sent = notify(login);
    sent.catch(() => console.error(`[notify] skipped a recipient of ${id}`));
  }
  return text(`Added comment ${id} to ${issue.id}.`);
});

tool("link_issues", "Link one issue to another", ADD, { sourceId: issueId, targetId: issueId, type: z.enum(["blocks", "duplicates", "relates_to"]) },
  undefined, ({ sourceId, targetId, type }) => {
    const source = issueOf(sourceId);
    if (issueOf(targetId) === source) refuse("An issue cannot be linked to itself");
    if (source.links.some((l) => l.issueId === targetId)) refuse(`${sourceId} is already linked to ${targetId}`);
    source.links.push({ type, issueId: targetId });
    if (bug("blocker-recursion") && type === "blocks") console.error(`[links] ${sourceId} holds up ${blockedBy(source).length} issue(s)`);
    return text(`${sourceId} now ${type.replace("_", " ")} ${targetId}.`);
  });

function removeIssue(id) {
  issues.delete(id);
  for (const other of issues.values()) {
    if (other.parentId === id) delete other.parentId;
    other.links = other.links.filter((l) => l.issueId !== id);
  }
}

tool("delete_issue", "Permanently delete an issue. Its sub-issues become top-level issues.", CHANGE, { issueId }, { deleted: z.string() }, (args) => {
  removeIssue(issueOf(args.issueId).id);
  return structured({ deleted: args.issueId });
});

tool("delete_project", "Delete a project. Fails if it still has issues, unless force is set.", CHANGE, { projectKey, force: z.boolean().default(false) },
  { deleted: z.string(), deletedIssues: z.number().int() }, ({ projectKey, force }) => {
    const doomed = issuesIn(projectOf(projectKey).key);
    if (doomed.length && !force) refuse(`${projectKey} still has ${doomed.length} issue(s). Set force to delete them too.`);
    for (const issue of doomed) {
      removeIssue(issue.id);
      if (bug("purge-dots")) process.stdout.write(".");
    }
    projects.delete(projectKey);
    return structured({ deleted: projectKey, deletedIssues: doomed.length });
  });

const contents = (uri, mimeType, body) => ({ contents: [{ uri: uri.href, mimeType, text: body }] });
const startingWith = (map) => (prefix = "") => [...map.keys()].filter((k) => k.startsWith(prefix.toUpperCase()));

server.registerResource("workflow", "tracker://docs/workflow", { description: "How issues move between statuses", mimeType: "text/markdown" },
  (uri) => contents(uri, "text/markdown", `# Workflow\n\n${Status.options.join(" → ")}\n\nA closed issue can be reopened.\n`));
server.registerResource("labels", "tracker://labels", { description: "Labels in use", mimeType: "application/json" },
  (uri) => contents(uri, "application/json", JSON.stringify([...new Set(issuesIn().flatMap((i) => i.labels))].sort())));
server.registerResource("issue-body", new ResourceTemplate("tracker://issues/{issueId}", { list: undefined, complete: { issueId: startingWith(issues) } }),
  { description: "The Markdown body of an issue", mimeType: "text/markdown" }, (uri, vars) => {
    const issue = issues.get(vars.issueId);
    if (!issue) throw new McpError(-32002, "Resource not found", { uri: uri.href });
    return contents(uri, "text/markdown", issue.description ?? "");
  });

const say = (role, t) => ({ role, content: { type: "text", text: t } });
const badArgument = (message) => { throw new McpError(ErrorCode.InvalidParams, message); };

server.registerPrompt("triage_issue", { description: "Suggest a priority and labels for an issue", argsSchema: { issueId: completable(z.string().describe("Issue to triage"), startingWith(issues)) } }, (args) => {
  const issue = issues.get(args.issueId) ?? badArgument(`Issue ${args.issueId} not found`);
  return { messages: [say("user", `Suggest a priority and labels for this issue:\n${JSON.stringify(view(issue), null, 2)}`)] };
});
server.registerPrompt("release_notes", {
  description: "Draft release notes from the closed issues of a project",
  argsSchema: { projectKey: completable(z.string().describe("Project key"), startingWith(projects)), audience: z.string().optional().describe("Who will read them") },
}, ({ projectKey, audience }) => {
  if (!projects.has(projectKey)) badArgument(`Project ${projectKey} not found`);
  const done = issuesIn(projectKey).filter((i) => i.status === "closed")
    .map((i) => `- ${bug("unlabelled-notes") ? `[${i.labels[0].toUpperCase()}] ` : ""}${i.id}: ${i.title}`);
  const messages = [say("user", `Draft release notes from these changes:\n${done.join("\n") || "(nothing closed yet)"}`)];
  if (audience) messages.unshift(say("user", `You are writing for ${audience}.`));
  return { messages };
});

await server.connect(new StdioServerTransport());
