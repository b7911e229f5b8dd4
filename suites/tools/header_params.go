package tools

import (
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var headerChecks = []*harness.Check{headerNameValid}

const (
	headerKeyword  = "x-mcp-header"
	noHeaderParams = "No tool has an x-mcp-header that this applies to."
)

var headerSections = []spec.Section{"basic/transports/streamable-http#schema-extension"}

var headerNameValid = &harness.Check{
	ID:        "tools/header-name-valid",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Needs:     "tools",
	Section:   "server/tools#x-mcp-header",
	Also:      headerSections,
	Rule:      "An x-mcp-header is a string that can be part of a header's name: not empty, and without spaces, separators or control characters.",
	Sends:     "tools/list, through every page.",
	Passes:    "Each is an HTTP token.",
	Fix:       "Use letters, digits and hyphens. Clients over HTTP drop a tool with a faulty x-mcp-header.",
	NotSeen:   noHeaderParams,
	Judges:    []*harness.Check{headerNamesUnique, headerOnPrimitive, headerReachable},
	Run: func(c *harness.Conn) {
		for tool := range c.Listed("tools/list") {
			judgeToolHeaders(c.About(features.Tools.KeyOf(tool)), tool)
		}
	},
}

var headerNamesUnique = &harness.Check{
	ID:      "tools/header-names-unique",
	Level:   spec.Must,
	Section: "server/tools#x-mcp-header",
	Also:    headerSections,
	Rule:    "No two x-mcp-header values of one inputSchema are the same, whatever their case.",
	Passes:  "Each mirrored parameter has a header of its own.",
	Fix:     "Rename one of them.",
	NotSeen: noHeaderParams,
}

var headerOnPrimitive = &harness.Check{
	ID:      "tools/header-on-primitive",
	Level:   spec.Must,
	Section: "server/tools#x-mcp-header",
	Also:    headerSections,
	Rule:    "Only a string, integer or boolean parameter has an x-mcp-header.",
	Passes:  "The parameter's type is one of the three, perhaps beside null.",
	Fix:     "Change the parameter's type, or take the x-mcp-header off.",
	NotSeen: noHeaderParams,
}

var headerReachable = &harness.Check{
	ID:      "tools/header-reachable",
	Level:   spec.Must,
	Section: "server/tools#x-mcp-header",
	Also:    headerSections,
	Rule:    "An x-mcp-header stands only on a property that is reached from the root through properties alone.",
	Passes:  "None stands at the root, or under an array, a union, a condition or a definition.",
	Fix:     "Write the parameter out under properties, or take the x-mcp-header off.",
	NotSeen: noHeaderParams,
}

func judgeToolHeaders(judge harness.Judge, tool transcript.Value) {
	name, schema, taken := tool.Get("name"), tool.Get("inputSchema"), map[string]bool{}
	for path, sub := range untrusted.Subschemas(schema.Data()) {
		if _, annotated := sub[headerKeyword]; !annotated {
			continue
		}
		header := schema.At(path...).Get(headerKeyword)
		if !judge.For(headerReachable).That(isPropertyChain(path), header,
			"The tool %s has an x-mcp-header at #%s, where properties alone do not lead.", name, untrusted.Pointer(path)) {
			continue
		}
		if types := typesOf(schema, schema.At(path...), 3); len(types) > 0 {
			judge.For(headerOnPrimitive).That(fitsAHeader(types), header, "The tool %s mirrors a parameter of the type %s into a header.", name, text.List(types, "or"))
		}
		if judge.That(httpguts.ValidHeaderFieldName(header.Text()), header, "The tool %s has the x-mcp-header %s, which is not an HTTP token.", name, header) {
			folded := strings.ToLower(header.Text())
			judge.For(headerNamesUnique).That(!taken[folded], header, "The tool %s gives the x-mcp-header %s to a second parameter.", name, header)
			taken[folded] = true
		}
	}
}

func isPropertyChain(path []string) bool {
	for step := range slices.Chunk(path, 2) {
		if step[0] != "properties" {
			return false
		}
	}
	return len(path) > 0
}

// typesOf gives the types that a subschema names: itself or, a few levels deep, through a local reference or a union.
func typesOf(root, sub transcript.Value, depth int) (types []string) {
	const widest = 20
	named := sub.Get("type")
	for _, name := range append(named.Items(), named) {
		if name.IsString() {
			types = append(types, name.Text())
		}
	}
	if named.Exists() || depth == 0 {
		return types
	}
	branches := slices.Concat(sub.Get("anyOf").Items(), sub.Get("oneOf").Items())
	if pointer, isLocal := strings.CutPrefix(sub.Get("$ref").Text(), "#/"); isLocal {
		branches = []transcript.Value{root.At(strings.Split(pointer, "/")...)}
	}
	for _, branch := range branches[:min(len(branches), widest)] {
		more := typesOf(root, branch, depth-1)
		if len(more) == 0 {
			return nil
		}
		types = append(types, more...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func fitsAHeader(types []string) bool {
	allows := func(name string) bool { return slices.Contains(types, name) }
	return slices.ContainsFunc([]string{"string", "integer", "boolean"}, allows) && !slices.ContainsFunc([]string{"number", "object", "array"}, allows)
}
