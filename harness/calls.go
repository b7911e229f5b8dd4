package harness

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Calls says which of a server's tools may be called. It binds every check, and the zero value allows none.
type Calls struct {
	Tools ToolScope
	Named []NamedCall
	// Setup comes before all other calls, in order. It allows its own calls, and no other of the same tools.
	Setup []reports.Call
	// Max bounds the calls that explore one tool in one revision.
	Max int
	// Required holds globs of the tools that have to succeed. So do those that Named gives arguments.
	Required []string
	// Never holds globs of tool names, in which * stands for any characters and ? for one. They override everything else.
	// [Run] refuses a glob with a bracket, a brace or a bar.
	// A name that no listed tool has is taken for a slip, and then no tool is called.
	Never []string
	// MatchedElsewhere holds those of Never that another server of the same run has tools for. See [UnmatchedBans].
	MatchedElsewhere []string
}

// ToolScope is a class of tools.
type ToolScope string

// The scopes.
const (
	NoTools       ToolScope = "none"
	ReadOnlyTools ToolScope = "read-only" // those marked readOnlyHint
	AllTools      ToolScope = "all"
)

// NamedCall allows one tool. Without Arguments, they are made up from its input schema.
type NamedCall struct {
	Name      string
	Arguments json.RawMessage
}

func (c Calls) permissions() client.Permissions {
	p := client.Permissions{All: c.Tools == AllTools, ReadOnly: c.Tools == ReadOnlyTools, Named: map[string]bool{}, Never: c.Never}
	for _, call := range c.Named {
		p.Named[call.Name] = p.Named[call.Name] || len(call.Arguments) == 0
	}
	return p
}

// AllowsAny reports whether any tool may be called.
func (c Calls) AllowsAny() bool {
	return c.Tools == ReadOnlyTools || c.Tools == AllTools || len(c.Named)+len(c.Setup) > 0
}

func (c Calls) validate() error {
	for _, glob := range c.Never {
		// A pattern that silently matched nothing would let the tool be called.
		if strings.ContainsAny(glob, "[]{}|") {
			return fmt.Errorf("--never-call %q: the only wildcards are * and ?", glob)
		}
	}
	return nil
}

// checkNamedCalls leaves the run without a verdict if a call that the user named could not be made.
// It comes after the scenarios, since a server may list a tool only for some clients.
func (r *revisionRun) checkNamedCalls() {
	named := r.options.Calls.Named
	if len(named) == 0 || r.found.Server.NeedsAuth {
		return
	}
	tools, known := r.listedTools()
	for _, call := range named {
		if tool, listed := tools[call.Name]; known && !listed {
			r.noVerdict(fmt.Sprintf("--call names the tool %q, which the server does not list at %s.", call.Name, r.found.Server.Revision))
		} else if _, err := call.Decode(tool.Get("inputSchema")); listed && err != nil {
			r.noVerdict(text.Printable(fmt.Sprintf("The tool %q was not called: %v.", call.Name, err)))
		}
	}
}

// listedTools returns by name what the scenarios saw listed, to any client, and whether that says what the server has.
func (r *revisionRun) listedTools() (tools map[string]transcript.Value, known bool) {
	tools, known = map[string]transcript.Value{}, !r.found.Server.Declares("tools")
	for key, stored := range r.lists.listings.Range {
		if listing := stored.(*sharedListing).listing; key.(listingKey).method == "tools/list" && listing != nil {
			known = true
			for _, tool := range slices.Backward(listing.Items) {
				tools[tool.Get("name").Text()] = tool
			}
		}
	}
	return tools, known
}

// Decode returns the given arguments, or nil if there are none. It fails if they break the tool's input schema.
// Where that schema cannot be applied, they are taken on trust.
func (n NamedCall) Decode(inputSchema transcript.Value) (Object, error) {
	if len(n.Arguments) == 0 {
		return nil, nil
	}
	parsed, _ := transcript.Parse(n.Arguments) // what does not parse is no object either
	arguments, isObject := parsed.Data().(Object)
	if !isObject {
		return nil, errors.New("the arguments given with --call are not a JSON object")
	}
	if schema, err := untrusted.Compile(inputSchema.Data()); err == nil {
		if broken, _ := schema.Validate(arguments); len(broken) > 0 {
			return nil, fmt.Errorf("the arguments given with --call break its input schema at /%s: %s", strings.Join(broken[0].Path, "/"), broken[0].Problem)
		}
	}
	return arguments, nil
}
