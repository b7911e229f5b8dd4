package suites

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/foreign"
	"github.com/mcp-conform/mcp-conform/internal/mirror"
	"github.com/mcp-conform/mcp-conform/internal/sample"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

// toolCall is a call that the user allows, with arguments that are valid against the tool's input schema.
type toolCall struct {
	name       string
	definition value
	arguments  object
	given      bool // the arguments are the user's
	readOnly   bool
	repeated   bool // the name is listed more than once, so definition may not be the one that is served
	shelf      *toolShelf
}

// allowedCalls is the only way in which a check may pick a tool. It gives the calls in the order of
// the list, and marks the scenario's check untested for each allowed tool that has no arguments.
func allowedCalls(c *harness.Conn) []toolCall {
	var calls []toolCall
	for _, tool := range allowedTools(c) {
		for _, given := range givenArguments(c.Options().Calls, tool.name) {
			if call, err := tool.withArguments(given); err != nil {
				c.About(tool.name).Untested(reports.Blocked, "The tool was not called: %v. %s", err, tool.howToSupply())
			} else {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

func allowedTools(c *harness.Conn) []toolCall {
	tools := (&toolShelf{called: map[string]toolCall{}}).stock(c.List("tools/list"))
	return slices.DeleteFunc(tools, func(t toolCall) bool { return c.MayCall(t.name) != nil })
}

// givenArguments returns each --call that gives a tool arguments, or else one that gives none.
func givenArguments(calls harness.Calls, name string) []harness.NamedCall {
	given := slices.DeleteFunc(slices.Clone(calls.Named), func(n harness.NamedCall) bool { return n.Name != name || len(n.Arguments) == 0 })
	if len(given) == 0 {
		return []harness.NamedCall{{Name: name}}
	}
	return given
}

// withArguments checks the arguments that were given, or makes some up.
func (t toolCall) withArguments(named harness.NamedCall) (_ toolCall, err error) {
	schema := t.definition.Get("inputSchema")
	if t.arguments, err = named.Decode(schema); err != nil || t.arguments != nil {
		t.given = true
		return t, err
	}
	made, err := sample.From(schema.Data())
	if t.arguments, _ = made.(object); err == nil && t.arguments == nil {
		err = errors.New("its input schema does not describe an object")
	}
	return t, err
}

// mayProbe reports whether a probe may change, cancel or repeat the call. One that the user spelt out for a tool with effects is left alone.
func (t toolCall) mayProbe() bool { return !t.given || t.readOnly }

// leftAlone is why a probe was not made where mayProbe forbids it.
const leftAlone = "A call with given arguments of a tool that is not read-only is never changed, or repeated for a probe. To test this, name the tool without arguments, in a sandbox."

// with returns the call with one argument changed.
func (t toolCall) with(path []string, argument any) toolCall {
	return t.edited(path, func(members object, key string) { members[key] = argument })
}

// without returns the call with one argument left out.
func (t toolCall) without(path []string) toolCall {
	return t.edited(path, func(members object, key string) { delete(members, key) })
}

func (t toolCall) edited(path []string, edit func(members object, key string)) toolCall {
	t.arguments = maps.Clone(t.arguments)
	members := t.arguments
	for _, key := range path[:len(path)-1] {
		inner, _ := members[key].(object)
		copied := object{}
		maps.Copy(copied, inner)
		members[key], members = copied, copied
	}
	edit(members, path[len(path)-1])
	return t
}

// validity tells whether the arguments fit the input schema. Neither is true where it cannot be applied.
func (t toolCall) validity() (valid, invalid bool) {
	broken, err := callViolations(t.definition.Get("inputSchema").Data(), t.arguments)
	return err == nil && len(broken) == 0, len(broken) > 0
}

func callViolations(schema, instance any) ([]foreign.Violation, error) {
	compiled, err := foreign.Compile(schema)
	if err != nil {
		return nil, err
	}
	return compiled.Validate(instance)
}

// howToSupply is a sentence on how the user gives the tool arguments.
func (t toolCall) howToSupply() string {
	example := "{…}"
	if encoded, err := text.JSON(t.arguments); err == nil && len(t.arguments) > 0 && len(encoded) <= 200 && !t.given {
		example = string(encoded)
	}
	return fmt.Sprintf("Give it arguments that work with --call %s.", shellescape.Quote(t.name+"="+example))
}

func (t toolCall) requiresTask() bool {
	return t.definition.Get("execution", "taskSupport").Text() == "required"
}

// send calls the tool. In a stateless revision it mirrors the arguments that ask for it into headers, which the options may change.
func (t toolCall) send(c *harness.Conn, options ...harness.Option) *harness.Pending {
	t.shelf.called[t.name], _ = t.shelf.find(c, t.name)
	mirroring := harness.EditHeader(func(header http.Header) {
		for _, param := range t.headerParams() {
			if plain, present := mirror.Text(param.In(t.arguments)); present && c.Revision().IsStateless() {
				header.Set(param.Header, harness.HeaderValue(plain))
			}
		}
	})
	return c.Send("tools/call", object{"name": t.name, "arguments": t.arguments}, append([]harness.Option{mirroring}, options...)...)
}

func (t toolCall) headerParams() []mirror.Param { return mirror.Params(t.definition) }
