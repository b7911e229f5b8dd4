// A recipe box with shopping lists, served over stdio. BUG=<name> turns on one planted bug.
import { McpServer, ResourceTemplate } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { McpError } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";

const bug = (name) => process.env.BUG === name;
const server = new McpServer({ name: "recipe-box", version: "1.3.0" });

const Ingredient = z.object({
  name: z.string().min(1).max(100),
  quantity: z.number().positive().max(100000),
  unit: z.enum(["g", "kg", "ml", "l", "tsp", "tbsp", "cup", "piece"]),
});
const fields = {
  title: z.string().min(1).max(200),
  servings: z.number().int().min(1).max(100).optional().describe("How many people it feeds"),
  ingredients: z.array(Ingredient).min(1).max(100),
  steps: z.array(z.string().max(2000)).max(100).optional(),
  tags: z.array(z.string().min(1).max(40)).max(20).optional(),
};
const Recipe = z.object({ id: z.string(), ...fields });
const Item = z.object({
  id: z.string(), name: z.string(), quantity: z.number(), unit: z.string(),
  checked: z.boolean(), forRecipe: z.string().optional(),
});
const List = z.object({ id: z.string(), name: z.string(), items: z.array(Item) });
const recipeId = z.string().describe("Recipe id, from create_recipe or search_recipes");
const listId = z.string().describe("List id, from create_list or list_lists");

const recipes = new Map();
const lists = new Map();
const activity = [];
const counters = {};
const nextId = (kind) => `${kind}_${(counters[kind] = (counters[kind] ?? 0) + 1)}`;

class Refusal extends Error {}
function find(map, kind, id) {
  if (!map.has(id)) throw new Refusal(`No ${kind} with id ${JSON.stringify(id)}.`);
  return map.get(id);
}
const getRecipe = (id) => find(recipes, "recipe", id);
const getList = (id) => find(lists, "shopping list", id);
const ok = (data, ...more) => ({
  content: [{ type: "text", text: JSON.stringify(data) }, ...more],
  structuredContent: data,
});
function tool(name, description, annotations, inputSchema, outputSchema, handler) {
  server.registerTool(name, { description, inputSchema, outputSchema, annotations: { openWorldHint: false, ...annotations } }, async (args) => {
    try {
      return await handler(args);
    } catch (err) {
      if (!(err instanceof Refusal)) throw err;
      return { isError: true, content: [{ type: "text", text: err.message }] };
    }
  });
}
const READ = { readOnlyHint: true };
const ADD = { readOnlyHint: false, destructiveHint: false };
const CHANGE = { readOnlyHint: false, destructiveHint: true, idempotentHint: true };

function addRecipe(data) {
  const recipe = { id: nextId("rec"), ...data };
  recipes.set(recipe.id, recipe);
  return recipe;
}
function addList(name) {
  const list = { id: nextId("list"), name, items: [] };
  lists.set(list.id, list);
  return list;
}
const addItem = (list, ingredient, recipeId) =>
  list.items.push({ id: nextId("item"), ...ingredient, checked: false, recipeId });
const showList = (list) => ({
  ...list,
  items: list.items.map(({ recipeId, ...item }) => {
    if (!recipeId) return item;
    const recipe = recipes.get(recipeId);
    return { ...item, forRecipe: bug("dangling_recipe") ? recipe.title : recipe?.title };
  }),
});
const markdown = (r) => [
  `# ${r.title}`, "", ...r.ingredients.map((i) => `- ${i.quantity} ${i.unit} ${i.name}`),
  "", ...(r.steps ?? []).map((s, n) => `${n + 1}. ${s}`),
].join("\n");
async function recordRemoval(list) {
  const lastItem = bug("unawaited_activity") ? list.items.at(-1).name : list.items.at(-1)?.name;
  activity.push({ at: new Date().toISOString(), removed: list.name, lastItem });
}

addRecipe({
  title: "Tomato soup", servings: 4, tags: ["soup", "vegetarian"],
  ingredients: [{ name: "tomatoes", quantity: 800, unit: "g" }, { name: "onion", quantity: 1, unit: "piece" }],
  steps: ["Soften the onion.", "Add the tomatoes, simmer for 20 minutes and blend."],
});
addRecipe({
  title: "Pancakes", servings: 2, tags: ["breakfast"],
  ingredients: [{ name: "flour", quantity: 150, unit: "g" }, { name: "milk", quantity: 300, unit: "ml" }],
  steps: ["Whisk.", "Fry."],
});
addItem(addList("Weekly shop"), { name: "coffee", quantity: 250, unit: "g" });

tool("create_recipe", "Save a new recipe.", ADD, fields, Recipe.shape, (args) => ok(addRecipe(args)));

tool("get_recipe", "Get one recipe with its ingredients and steps.", READ, { recipeId }, Recipe.shape,
  (args) => ok(getRecipe(args.recipeId)));

tool("update_recipe", "Change a recipe. Fields left out stay as they are.", CHANGE,
  { recipeId, ...z.object(fields).partial().shape }, Recipe.shape, ({ recipeId, ...changes }) => {
    const recipe = getRecipe(recipeId);
    const previousTitle = recipe.title;
    Object.assign(recipe, changes);
    if (bug("undeclared_field") && recipe.title !== previousTitle) return ok({ ...recipe, previousTitle });
    return ok(recipe);
  });

tool("delete_recipe", "Delete a recipe. Items already on shopping lists stay there.", CHANGE,
  { recipeId }, { deleted: z.string() }, ({ recipeId }) => {
    recipes.delete(getRecipe(recipeId).id);
    return ok({ deleted: recipeId });
  });

tool("search_recipes", "Find recipes by title or ingredient. With no filters, lists them all.", READ,
  { query: z.string().max(200).optional(), tag: z.string().optional(), limit: z.number().int().min(1).max(50).default(20) },
  { recipes: z.array(z.object({ id: z.string(), title: z.string() })), total: z.number().int() },
  ({ query = "", tag, limit }) => {
    const matches = (text) => bug("regex_query")
      ? new RegExp(query, "i").test(text) : text.toLowerCase().includes(query.toLowerCase());
    const hits = [...recipes.values()].filter((r) =>
      (matches(r.title) || r.ingredients.some((i) => matches(i.name))) && (!tag || r.tags?.includes(tag)));
    const page = hits.slice(0, limit).map(({ id, title }) => ({ id, title }));
    return ok({ recipes: page, total: hits.length },
      ...page.map((r) => ({ type: "resource_link", uri: `recipebox://recipes/${r.id}`, name: r.title })));
  });

tool("scale_recipe", "Work out a recipe's quantities for a different number of servings.", READ,
  { recipeId, servings: z.number().int().min(1).max(500) },
  { servings: z.number().int(), ingredients: z.array(z.object({ name: z.string(), quantity: z.number(), unit: z.string() })) },
  ({ recipeId, servings }) => {
    const recipe = getRecipe(recipeId);
    if (!recipe.servings && !bug("scale_nan")) throw new Refusal("This recipe has no serving count. Set one with update_recipe first.");
    const factor = servings / recipe.servings;
    return ok({ servings, ingredients: recipe.ingredients.map((i) => ({ ...i, quantity: Math.round(i.quantity * factor * 100) / 100 })) });
  });

tool("export_recipe", "Export a recipe as a Markdown or JSON file.", READ,
  { recipeId, format: z.enum(["markdown", "json"]).default("markdown") }, undefined, ({ recipeId, format }) => {
    const recipe = getRecipe(recipeId);
    const [body, mimeType] = format === "json" ? [JSON.stringify(recipe, null, 2), "application/json"] : [markdown(recipe), "text/markdown"];
    const blob = bug("btoa_unicode") ? btoa(body) : Buffer.from(body).toString("base64");
    return { content: [{ type: "resource", resource: { uri: `recipebox://recipes/${recipe.id}`, mimeType, blob } }] };
  });

tool("create_list", "Start an empty shopping list.", ADD, { name: z.string().min(1).max(100) }, List.shape,
  ({ name }) => ok(showList(addList(name))));

tool("list_lists", "List the shopping lists.", READ, {},
  { lists: z.array(z.object({ id: z.string(), name: z.string(), remaining: z.number().int() })) },
  () => ok({ lists: [...lists.values()].map(({ id, name, items }) => ({ id, name, remaining: items.filter((i) => !i.checked).length })) }));

tool("get_list", "Get a shopping list, optionally only what is still to buy.", READ,
  { listId, uncheckedOnly: z.boolean().default(false) }, List.shape, ({ listId, uncheckedOnly }) => {
    const list = showList(getList(listId));
    if (uncheckedOnly) {
      list.items = list.items.filter((i) => !i.checked);
      if (bug("empty_unstructured") && !list.items.length) return { content: [{ type: "text", text: "Nothing left to buy." }] };
    }
    return ok(list);
  });

tool("add_recipe_to_list", "Put a recipe's ingredients on a shopping list.", ADD, { listId, recipeId }, List.shape,
  ({ listId, recipeId }) => {
    const list = getList(listId), recipe = getRecipe(recipeId);
    if (list.items.length + recipe.ingredients.length > 1000) throw new Refusal("A list holds at most 1000 items.");
    for (const ingredient of recipe.ingredients) addItem(list, ingredient, recipeId);
    return ok(showList(list));
  });

tool("check_item", "Tick or untick an item on a shopping list.", { ...ADD, idempotentHint: true },
  { listId, itemId: z.string().describe("Item id, from get_list"), checked: z.boolean().default(true) }, List.shape,
  ({ listId, itemId, checked }) => {
    const list = getList(listId), item = list.items.find((i) => i.id === itemId);
    if (!item) throw new Refusal(`No item with id ${JSON.stringify(itemId)} on this list.`);
    item.checked = checked;
    if (bug("console_log")) console.log(`${item.name} ${checked ? "ticked" : "unticked"}`);
    return ok(showList(list));
  });

tool("move_items", "Move every item from one shopping list to another.", CHANGE,
  { fromListId: listId, toListId: listId }, List.shape, ({ fromListId, toListId }) => {
    const from = getList(fromListId), to = getList(toListId);
    if (from === to && !bug("move_to_self")) throw new Refusal("Choose two different lists.");
    while (from.items.length) to.items.push(from.items.shift());
    return ok(showList(to));
  });

tool("delete_list", "Delete a shopping list and its items.", CHANGE, { listId }, { deleted: z.string() }, ({ listId }) => {
  const list = getList(listId);
  lists.delete(listId);
  recordRemoval(list);
  return ok({ deleted: listId });
});

server.registerResource("recipe", new ResourceTemplate("recipebox://recipes/{recipeId}", {
  list: () => ({ resources: [...recipes.values()].map((r) => ({ uri: `recipebox://recipes/${r.id}`, name: r.title })) }),
}), { description: "A recipe as Markdown", mimeType: "text/markdown" }, (uri, { recipeId }) => {
  const recipe = recipes.get(recipeId);
  if (!recipe) throw new McpError(-32002, `No recipe with id ${recipeId}.`);
  return { contents: [{ uri: uri.href, mimeType: "text/markdown", text: markdown(recipe) }] };
});

server.registerResource("activity", "recipebox://activity", { description: "Recently deleted lists", mimeType: "application/json" },
  (uri) => ({ contents: [{ uri: uri.href, mimeType: "application/json", text: JSON.stringify(activity.slice(-20)) }] }));

server.registerPrompt("plan_meals", {
  description: "Plan meals from the recipe box.",
  argsSchema: { occasion: z.string().describe("For example: weeknights"), avoid: z.string().optional().describe("Ingredients to avoid, separated by commas") },
}, ({ occasion, avoid }) => {
  const avoided = (bug("prompt_optional") ? avoid : avoid ?? "").split(",").map((s) => s.trim().toLowerCase());
  const titles = [...recipes.values()].filter((r) => !r.ingredients.some((i) => avoided.includes(i.name.toLowerCase()))).map((r) => r.title);
  return { messages: [{ role: "user", content: { type: "text", text: `Plan meals for ${occasion} from: ${titles.join(", ")}` } }] };
});

await server.connect(new StdioServerTransport());
