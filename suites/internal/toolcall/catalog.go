package toolcall

import (
	"maps"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/variables"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// catalog is the tools as they are listed now, since one call may redefine another tool.
// Like any client, it lists again when the server announces a change.
type catalog struct {
	byName  map[string]Call
	called  map[string]Call // as each was defined at its latest call
	checked time.Time
	nouns   map[string]bool
	saved   variables.Values
	// compiled holds the schemas that were applied last, since one tool is called many times in a row.
	compiled map[schemaKey]compiledSchema
}

// load returns each listed tool once, without arguments. A name is read-only only if its every entry says so.
func (s *catalog) load(listing *harness.Listing) (tools []Call) {
	index := map[string]int{}
	for _, definition := range listing.Items {
		name, readOnly := definition.Get("name"), definition.Get("annotations", "readOnlyHint").IsTrue()
		if i, listed := index[name.Text()]; listed {
			tools[i].ReadOnly, tools[i].Repeated = tools[i].ReadOnly && readOnly, true
		} else if name.IsString() {
			index[name.Text()], tools = len(tools), append(tools, Call{Name: name.Text(), Definition: definition, ReadOnly: readOnly, catalog: s})
		}
	}
	s.byName, s.checked = map[string]Call{}, listing.Pages[0].Request.Time
	operations := make([]*explore.Operation, len(tools))
	for i, tool := range tools {
		s.byName[tool.Name], operations[i] = tool, tool.Operation()
	}
	s.nouns = explore.Nouns(operations)
	return tools
}

func (s *catalog) find(c *harness.Conn, name string) (_ Call, listed bool) {
	since := s.checked
	s.checked = time.Now()
	if slices.ContainsFunc(c.Events(), func(e *transcript.Event) bool { return !e.Time.Before(since) && traffic.AnnouncesTools(e) }) {
		listing := c.ListAfresh("tools/list")
		c.Given(listing.Last()).To(harness.BeAResult(), "The server announced a change of its tools.")
		s.load(listing)
	}
	tool, listed := s.byName[name]
	return tool, listed
}

// Current returns the call with the tool's present definition. Where that no longer allows the call, it is untested for the judge.
func (t Call) Current(c *harness.Conn, judge harness.Judge) (_ Call, allowed bool) {
	now, listed := t.catalog.find(c, t.Name)
	now.Arguments, now.Given = t.Arguments, t.Given
	allowed = listed && c.MayCall(t.Name) == nil && now.ReadOnly == t.ReadOnly && now.agreesWith(t, "execution")
	if allowed && !now.agreesWith(t, "inputSchema") {
		allowed, _ = now.Validity()
	}
	if !allowed {
		const reason = "The server redefined or withdrew the tool after a call."
		judge.About(t.Name).Untested(reports.NotSeen, reason)
		c.NoteTool(t.Name, harness.ToolNote{Reason: reason})
	}
	return now, allowed && t.HasCallsLeft(c, judge, 1)
}

// HasCallsLeft reports whether --max-calls allows so many more. If not, the tool is untested for the judge.
func (t Call) HasCallsLeft(c *harness.Conn, judge harness.Judge, calls int) bool {
	has := c.CallsLeft(t.Name) >= calls
	if !has {
		judge.About(t.Name).Untested(reports.NotAllowed, "It takes more calls than --max-calls allows.")
	}
	return has
}

// IsCurrent is [Call.Current] without the call.
func (t Call) IsCurrent(c *harness.Conn, judge harness.Judge) bool {
	_, allowed := t.Current(c, judge)
	return allowed
}

func (t Call) agreesWith(other Call, member string) bool {
	return t.Definition.Get(member).Equal(other.Definition.Get(member))
}

// asCalled returns the tool as it was defined at its latest call, and whether its outputSchema stayed the same throughout.
func (t Call) asCalled(c *harness.Conn) (_ Call, steady bool) {
	now, listed := t.catalog.find(c, t.Name)
	then := t.catalog.called[t.Name]
	t.Definition = then.Definition
	return t, !listed || now.agreesWith(then, "outputSchema")
}

type schemaKey struct {
	event     *transcript.Event
	path      string
	asDraft07 bool
}

type compiledSchema struct {
	*untrusted.Schema
	err error
}

const maxCompiled = 64

// violations holds a value against a schema of a listed tool.
func (s *catalog) violations(schema transcript.Value, asDraft07 bool, value any) ([]untrusted.Violation, error) {
	key := schemaKey{schema.Event(), schema.Path(), asDraft07}
	compiled, known := s.compiled[key]
	if !known {
		data := schema.Data()
		if members, isObject := data.(harness.Object); isObject && asDraft07 {
			members = maps.Clone(members)
			members["$schema"], data = "http://json-schema.org/draft-07/schema#", members
		}
		if s.compiled == nil || len(s.compiled) >= maxCompiled {
			s.compiled = map[schemaKey]compiledSchema{}
		}
		compiled.Schema, compiled.err = untrusted.Compile(data)
		s.compiled[key] = compiled
	}
	if compiled.err != nil {
		return nil, compiled.err
	}
	return compiled.Validate(value)
}
