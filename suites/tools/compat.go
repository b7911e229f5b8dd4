package tools

import (
	"fmt"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

var compatChecks = []*harness.Check{compatOnePage}

var compatOnePage = &harness.Check{
	ID:      "compat/tools-on-one-page",
	Level:   spec.Advice,
	Needs:   "tools",
	Section: "server/tools#listing-tools",
	Rule:    "Paging the tools is legal, but Codex was reported to read only the first page.",
	Sends:   "tools/list, through every page.",
	Passes:  "The first page has every tool.",
	Fix:     "Send all tools in one page. Reported at https://github.com/openai/codex/issues/28858",
	Judges:  noteChecks(),
	Run: func(c *harness.Conn) {
		listing := c.List("tools/list")
		first := listing.Pages[0].Result()
		distinct := func(tools []transcript.Value) int {
			return len(slices.Compact(slices.Sorted(slices.Values(features.Tools.Keys(tools)))))
		}
		shown, all := distinct(first.Get("tools").Items()), distinct(listing.Items)
		// A recorded client may have read only some of the pages.
		if isWhole := !listing.Pages[0].Request.Message.Params().Get("cursor").Exists() && (len(listing.Pages) > 1 || !first.Get("nextCursor").IsString()); isWhole {
			c.That(shown == all, first.Get("nextCursor"), "The first page of tools/list has only %d of the %d tools, and Codex was reported to read no further.", shown, all)
		}
		for tool := range c.Listed("tools/list") {
			for _, note := range notes {
				if tool.Get(note.member).Exists() {
					at, what := note.find(c.Revision(), tool)
					c.For(note.check).About(features.Tools.KeyOf(tool)).That(what == "", at, "The tool %s %s, which was reported to break %s.", tool.Get("name"), what, note.clients)
				}
			}
		}
	},
}

// toolNote is something legal in a tool's definition that a client was reported to break on.
type toolNote struct {
	check *harness.Check
	// clients are those that the check's source names.
	clients string
	// member is what a tool needs for the note to bind it.
	member string
	// find returns the first instance and what the tool does there, or "".
	find func(revision spec.Revision, tool transcript.Value) (at transcript.Value, what string)
}

func noteChecks() (all []*harness.Check) {
	for _, note := range notes {
		note.check.NotSeen = "No tool has the schema that this applies to."
		all = append(all, note.check)
	}
	return all
}

var (
	portableNameOutsider = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	portablePropertyName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)
)

var notes = []toolNote{
	{&harness.Check{
		ID: "compat/tool-name-characters", Level: spec.Advice, Section: "server/tools#tool-names", Also: []spec.Section{"server/tools#tool"},
		Rule:   "A dot in a tool's name is legal, but Claude Desktop and Codex were reported to take only letters, digits, _ and -.",
		Passes: "No name has another character.",
		Fix:    "Use an underscore in its place. Reported at https://github.com/barryw/ImmichMCP/issues/4 and https://github.com/openai/codex/issues/8174",
	}, "Claude Desktop and Codex", "name", func(revision spec.Revision, tool transcript.Value) (transcript.Value, string) {
		name := tool.Get("name")
		outsider := portableNameOutsider.FindString(name.Text())
		isFoundAlready := revision >= spec.V20251125 && nameOutsider.MatchString(name.Text())
		return name, sayIf(outsider != "" && !isFoundAlready, "has %q in its name", outsider)
	}},
	{&harness.Check{
		ID: "compat/tool-name-length", Level: spec.Advice, Section: "server/tools#tool-names", Also: []spec.Section{"server/tools#tool"},
		Rule:   "A long tool name is legal, but Claude Desktop was reported to refuse one past 64 characters.",
		Passes: "No name has more than 64 characters.",
		Fix:    "Shorten the name, and leave room: some clients put the server's name in front of it. Reported at https://github.com/mims-harvard/ToolUniverse/issues/35",
	}, "Claude Desktop", "name", func(revision spec.Revision, tool transcript.Value) (transcript.Value, string) {
		length := utf8.RuneCountInString(features.Tools.KeyOf(tool))
		return tool.Get("name"), sayIf(length > 64 && (length <= nameLimit || revision < spec.V20251125), "has a name of %d characters", length)
	}},
	{&harness.Check{
		ID: "compat/no-dangling-reference", Level: spec.Advice, Section: "server/tools#tool",
		Rule:   "A $ref that leads to nothing passes the meta-schema, but Claude Code was reported to load no tool at all.",
		Passes: "Each reference within a schema resolves. References to other documents are never followed.",
		Fix:    "Put the definition in the same schema, under $defs, or write it out in place. Reported at https://github.com/anthropics/claude-code/issues/81111",
	}, "Claude Code", "inputSchema", func(_ spec.Revision, tool transcript.Value) (transcript.Value, string) {
		for _, member := range toolcall.SchemaMembers {
			if dangling := untrusted.Dangling(tool.Get(member).Data()); len(dangling) > 0 {
				ref := tool.Get(member).At(dangling[0].Path...)
				return ref, fmt.Sprintf("refers to the missing %s in its %s", ref, member)
			}
		}
		return transcript.Value{}, ""
	}},
	{&harness.Check{
		ID: "compat/no-references", Level: spec.Advice, Section: "server/tools#tool",
		Rule:   "A $ref in an inputSchema is legal, but VS Code Copilot and Claude Desktop were reported to strip the definitions.",
		Passes: "No inputSchema has a $ref.",
		Fix:    "Write the definitions out where they are used. Reported at https://github.com/PrefectHQ/fastmcp/pull/2814",
	}, "VS Code Copilot and Claude Desktop", "inputSchema", func(revision spec.Revision, tool transcript.Value) (transcript.Value, string) {
		at, what := inInputSchema(func(sub harness.Object) (string, string) {
			_, refers := sub["$ref"].(string)
			return "$ref", sayIf(refers, "has a $ref")
		})(revision, tool)
		if what != "" && len(untrusted.Dangling(tool.Get("inputSchema").Data())) > 0 {
			return at, "" // that has a note of its own
		}
		return at, what
	}},
	{&harness.Check{
		ID: "compat/no-boolean-property", Level: spec.Advice, Revisions: spec.Stateless(), Section: "server/tools#tool",
		Rule:   "true or false as a property's schema is legal, but opencode and Claude Code were reported to lose every tool over it.",
		Passes: "Each top-level property has an object for its schema.",
		Fix:    `Write {} for true and {"not": {}} for false. Reported at https://github.com/anomalyco/opencode/issues/49464 and https://github.com/anthropics/claude-code/issues/92900`,
	}, "opencode and Claude Code", "inputSchema", func(_ spec.Revision, tool transcript.Value) (transcript.Value, string) {
		for _, member := range toolcall.SchemaMembers {
			for name, property := range tool.Get(member, "properties").Members() {
				if _, isBoolean := property.Data().(bool); isBoolean {
					return property, fmt.Sprintf("has %s as the schema of %q in its %s", property, name, member)
				}
			}
		}
		return transcript.Value{}, ""
	}},
	{&harness.Check{
		ID: "compat/no-top-level-union", Level: spec.Advice, Section: "server/tools#tool",
		Rule:   "anyOf, oneOf or allOf at the root of an inputSchema is legal, but the Anthropic API was reported to refuse it, and Claude Code to drop the tool.",
		Passes: "No inputSchema has one at its root.",
		Fix:    "List all the parameters under properties, and check their combination in the tool. Reported at https://github.com/makenotion/notion-mcp-server/issues/341 and https://github.com/opentokenz/mcpx/issues/28",
	}, "the Anthropic API and Claude Code", "inputSchema", func(_ spec.Revision, tool transcript.Value) (transcript.Value, string) {
		for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
			if union := tool.Get("inputSchema", keyword); union.Exists() {
				return union, "has " + keyword + " at the root of its inputSchema"
			}
		}
		return transcript.Value{}, ""
	}},
	{&harness.Check{
		ID: "compat/property-names", Level: spec.Advice, Section: "server/tools#tool",
		Rule:   "Any name is legal for a parameter, but Claude Code was reported to fail every request over one that is not 1 to 64 letters, digits, _, . or -.",
		Passes: "Each top-level property of an inputSchema has such a name.",
		Fix:    "Rename the parameter, and map it back inside the tool. Reported at https://github.com/twilio-labs/mcp/issues/56",
	}, "Claude Code", "inputSchema", func(_ spec.Revision, tool transcript.Value) (transcript.Value, string) {
		for name, property := range tool.Get("inputSchema", "properties").Members() {
			if !portablePropertyName.MatchString(name) {
				return property, fmt.Sprintf("has a parameter named %q", name)
			}
		}
		return transcript.Value{}, ""
	}},
	{&harness.Check{
		ID: "compat/array-has-items", Level: spec.Advice, Section: "server/tools#tool",
		Rule:   "An array without items is legal, but VS Code Copilot was reported to refuse the tool.",
		Passes: "Each array in an inputSchema has items.",
		Fix:    `Say what the items are, or add "items": {} for anything. Reported at https://github.com/microsoft/vscode-copilot-release/issues/7462`,
	}, "VS Code Copilot", "inputSchema", inInputSchema(func(sub harness.Object) (string, string) {
		types, _ := sub["type"].([]any)
		isArray := sub["type"] == "array" || slices.Contains(types, any("array"))
		return "type", sayIf(isArray && sub["items"] == nil, "has an array without items")
	})},
	{&harness.Check{
		ID: "compat/object-has-properties", Level: spec.Advice, Section: "server/tools#tool",
		Rule:   "An inputSchema without properties is legal, but the OpenAI API was reported to refuse it.",
		Passes: "Each inputSchema has properties at its root.",
		Fix:    `Add "properties": {} for a tool without parameters. Reported at https://github.com/grafana/mcp-grafana/issues/390`,
	}, "the OpenAI API", "inputSchema", func(_ spec.Revision, tool transcript.Value) (transcript.Value, string) {
		schema := tool.Get("inputSchema")
		return schema, sayIf(schema.Get("type").Text() == "object" && !schema.Get("properties").Exists(), "has an inputSchema without properties")
	}},
	{&harness.Check{
		ID: "compat/no-type-list-or-const", Level: spec.Advice, Section: "server/tools#tool",
		Rule:   "A list of types and const are legal, but Gemini was reported to refuse the whole request.",
		Passes: "No inputSchema has either.",
		Fix:    "Give one type, and make the parameter optional in place of nullable. Write const as an enum of one value. Reported at https://github.com/taylorwilsdon/google_workspace_mcp/issues/1099",
	}, "Gemini", "inputSchema", inInputSchema(func(sub harness.Object) (string, string) {
		if _, isList := sub["type"].([]any); isList {
			return "type", "has a list of types"
		}
		_, fixed := sub["const"]
		return "const", sayIf(fixed, "has a const")
	})},
	{&harness.Check{
		ID: "compat/output-schema-dialect", Level: spec.Advice, Revisions: spec.Since(spec.V20250618), Section: "server/tools#output-schema",
		Rule:   "An outputSchema may name an older dialect, but Claude Code was reported to refuse every call of such a tool.",
		Passes: "Each outputSchema names 2020-12, or no dialect.",
		Fix:    "Write the outputSchema in 2020-12, and leave $schema out. Reported at https://github.com/anthropics/claude-code/issues/90549",
	}, "Claude Code", "outputSchema", func(_ spec.Revision, tool transcript.Value) (transcript.Value, string) {
		dialect := tool.Get("outputSchema", "$schema")
		return dialect, sayIf(dialectIsOther(dialect), "declares %s for its outputSchema", dialect)
	}},
}

// inInputSchema searches every subschema. The test returns the keyword to point at, and what is there or "".
func inInputSchema(test func(sub harness.Object) (keyword, what string)) func(spec.Revision, transcript.Value) (transcript.Value, string) {
	return func(_ spec.Revision, tool transcript.Value) (transcript.Value, string) {
		schema := tool.Get("inputSchema")
		for path, sub := range untrusted.Subschemas(schema.Data()) {
			if keyword, what := test(sub); what != "" {
				return schema.At(path...).Get(keyword), fmt.Sprintf("%s at #%s of its inputSchema", what, untrusted.Pointer(path))
			}
		}
		return transcript.Value{}, ""
	}
}

func sayIf(holds bool, format string, args ...any) string {
	if !holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}
