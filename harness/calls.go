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
	"github.com/mcp-conform/mcp-conform/internal/variables"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Calls says which of a server's tools may be called. It binds every check, and the zero value allows none.
type Calls struct {
	Tools ToolScope
	Named []NamedCall
	// Setup comes before all other calls, in order. It allows its own calls, and no other of the same tools.
	Setup []reports.Call
	// Max bounds the built-in calls of one tool in one revision.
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
	for _, call := range c.Setup {
		p.Named[call.Name] = false
	}
	for _, call := range c.Named {
		p.Named[call.Name] = p.Named[call.Name] || len(call.Arguments) == 0
	}
	return p
}

// Covers reports whether the scope alone allows a tool.
func (s ToolScope) Covers(readOnly bool) bool {
	return s == AllTools || (s == ReadOnlyTools && readOnly)
}

// AllowsAny reports whether any tool may be called.
func (c Calls) AllowsAny() bool {
	return c.Tools == ReadOnlyTools || c.Tools == AllTools || len(c.Named)+len(c.Setup) > 0
}

func (c Calls) validate() error {
	// A pattern that silently matched nothing would let the tool be called.
	for flag, globs := range map[string][]string{"--never-call": c.Never, "--require-tools": c.Required} {
		if i := slices.IndexFunc(globs, func(glob string) bool { return strings.ContainsAny(glob, "[]{}|") }); i >= 0 {
			return fmt.Errorf("%s %q: the only wildcards are * and ?", flag, globs[i])
		}
	}
	for _, call := range c.Setup {
		for name, written := range call.Save {
			if _, isPath := variables.ParsePath(written); !isPath || !variables.IsName(name) {
				return fmt.Errorf("the setup call of %q cannot save %q as %q: write a name and a path, as in id: result.structuredContent.id", call.Name, written, name)
			}
		}
	}
	return nil
}

// checkNamedCalls leaves the run without a verdict if the user has named a tool that is not there.
// It comes after the scenarios, since a server may list a tool only for some clients.
func (r *revisionRun) checkNamedCalls() {
	calls := r.options.Calls
	if len(calls.Named)+len(calls.Setup) == 0 || r.found.Server.NeedsAuth {
		return
	}
	check := func(source, name string) {
		if _, listed := r.calls.listed[name]; !listed && (r.calls.listed != nil || !r.found.Server.Declares("tools")) {
			r.noVerdict(fmt.Sprintf("%s names the tool %q, which the server does not list at %s.", source, name, r.found.Server.Revision))
		}
	}
	for _, call := range calls.Setup {
		check("A setup call", call.Name)
	}
	for _, call := range calls.Named {
		check("--call", call.Name)
	}
}

// Decode returns the given arguments with the saved values filled in, or nil if there are none.
// It fails if they break the tool's input schema.
// Where that schema cannot be applied, they are taken on trust.
func (n NamedCall) Decode(inputSchema transcript.Value, saved map[string]any) (Object, error) {
	if len(n.Arguments) == 0 {
		return nil, nil
	}
	parsed, _ := transcript.Parse(n.Arguments) // what does not parse is no object either
	arguments, isObject := parsed.Data().(Object)
	if len(saved) > 0 {
		arguments = variables.Values(saved).FillObject(arguments)
	}
	if !isObject {
		return nil, errors.New("the given arguments are not a JSON object")
	}
	if schema, err := untrusted.Compile(inputSchema.Data()); err == nil {
		if broken, _ := schema.Validate(arguments); len(broken) > 0 {
			return nil, fmt.Errorf("the given arguments break its input schema at /%s: %s", strings.Join(broken[0].Path, "/"), broken[0].Problem)
		}
	}
	return arguments, nil
}
