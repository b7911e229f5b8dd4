package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/variables"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/spec"
)

// A misspelling in these places would leave a scenario valid, and make it pass or be skipped whatever the server does.

var serverCapabilities = []string{
	"tools", "tools.listChanged", "prompts", "prompts.listChanged", "resources", "resources.listChanged", "resources.subscribe",
	"logging", "completions", "tasks", "tasks.list", "tasks.cancel", "tasks.requests", "experimental", "extensions",
}

// needs refuses only a near miss, since capabilities are an open set.
func (r *reader) needs(n *node) string {
	capability := r.matching(n, needsPattern, "one capability or extension, such as resources.subscribe or io.modelcontextprotocol/tasks")
	if meant := userfile.Resembled(capability, serverCapabilities); meant != "" && meant != capability {
		r.fail(n.place, "unknown capability %q: did you mean %q?", capability, meant)
	}
	return capabilityOf(capability)
}

// checkOmitted refuses a path that leads to nothing in the step's message, whatever the revision.
func (r *reader) checkOmitted(n *node, st *step, omitted path) {
	identity := harness.Object{"name": true, "version": true}
	// Below a string, anything may stand: a variable, or what the scenario's client declares.
	added := harness.Object{
		"_meta":          harness.Object{spec.MetaVersion: true, spec.MetaCapabilities: "", spec.MetaClientInfo: identity},
		"inputResponses": "", "requestState": true,
	}
	if st.method == initialize {
		added = harness.Object{"protocolVersion": true, "capabilities": "", "clientInfo": identity}
	}
	for _, params := range []harness.Object{added, st.params} {
		if mayHold(harness.Object{"jsonrpc": true, "params": params}, omitted.parts) {
			return
		}
	}
	r.fail(n.place, "omit leaves nothing out: the message has no %s", text.Clip(omitted.written, 120))
}

func mayHold(value any, parts variables.Path) bool {
	if _, isText := value.(string); isText || len(parts) == 0 {
		return true
	}
	members, _ := value.(harness.Object)
	member, found := members[parts[0].Key]
	return found && mayHold(member, parts[1:])
}

func (r *reader) checkKeywords(n *node) {
	for _, schema := range untrusted.Subschemas(n.data) {
		for _, keyword := range slices.Sorted(maps.Keys(schema)) {
			if !untrusted.IsKeyword(keyword) && !strings.HasPrefix(keyword, "x-") {
				r.fail(n.keyAt, "the schema has the unknown keyword %q, which would hold for anything", text.Clip(keyword, 80))
			}
		}
	}
}
