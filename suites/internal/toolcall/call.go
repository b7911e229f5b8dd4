// Package toolcall picks the tool calls that the user allows, sends them, and holds their results against the outputSchema.
package toolcall

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/paramheader"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
)

// Call is a call that the user allows, with arguments that are valid against the tool's input schema.
type Call struct {
	Name       string
	Definition transcript.Value
	Arguments  harness.Object
	Given      bool // the arguments are the user's
	ReadOnly   bool
	Repeated   bool // the name is listed more than once, so definition may not be the one that is served
	catalog    *catalog
	problem    error // why it has no arguments
}

// Allowed is the only way in which a check may pick a tool. It first makes the user's setup calls. It gives the calls in
// the order of the list, and marks the scenario's check untested for each allowed tool that has no arguments.
func Allowed(c *harness.Conn) []Call {
	return slices.DeleteFunc(Explorable(c), func(call Call) bool {
		if call.problem != nil {
			call.NotCalled(c, call.problem)
		}
		return call.problem != nil
	})
}

// Explorable is [Allowed] with the tools for which no arguments could be made up, since an explorer may learn some. Those have nil.
func Explorable(c *harness.Conn) []Call {
	listed, options := &catalog{called: map[string]Call{}}, c.Options().Calls
	tools := listed.load(c.List("tools/list"))
	listed.setUp(c)
	var calls []Call
	for _, tool := range tools {
		isNamed := slices.ContainsFunc(options.Named, func(named harness.NamedCall) bool { return named.Name == tool.Name })
		if (!isNamed && !options.Tools.Covers(tool.ReadOnly)) || c.MayCall(tool.Name) != nil {
			continue
		}
		for _, given := range givenArguments(options, tool.Name) {
			call, err := tool.withNamed(c, given)
			if call.problem = err; err == nil || len(given.Arguments) == 0 {
				calls = append(calls, call)
			} else {
				tool.NotCalled(c, err)
				c.CannotCarryOut("The tool %q was not called: %v.", tool.Name, err)
			}
		}
	}
	return calls
}

// NotCalled marks the scenario's check untested for a tool that has no arguments.
func (t Call) NotCalled(c *harness.Conn, why error) {
	reason := fmt.Sprintf("The tool was not called: %v. %s", why, t.HowToSupply())
	c.About(t.Name).Untested(reports.Blocked, "%s", reason)
	c.NoteTool(t.Name, harness.ToolNote{Reason: reason})
}

// givenArguments returns each --call that gives a tool arguments, or else one that gives none.
func givenArguments(calls harness.Calls, name string) []harness.NamedCall {
	given := slices.DeleteFunc(slices.Clone(calls.Named), func(n harness.NamedCall) bool { return n.Name != name || len(n.Arguments) == 0 })
	if len(given) == 0 {
		return []harness.NamedCall{{Name: name}}
	}
	return given
}

// withNamed checks the arguments that were given, or makes some up.
func (t Call) withNamed(c *harness.Conn, named harness.NamedCall) (_ Call, err error) {
	if t.Arguments, err = named.Decode(t.Definition.Get("inputSchema"), t.catalog.saved); err != nil || t.Arguments != nil {
		t.Given = true
		return t, err
	}
	if worked := Worked(c)[t.Name]; len(worked) > 0 {
		call := t.WithArguments(worked[0])
		if valid, _ := call.Validity(); valid {
			return call, nil
		}
	}
	t.Arguments, err = t.Operation().FirstArguments(t.catalog.nouns, t.catalog.saved)
	return t, err
}

// WorkedArguments holds, for each read-only tool, some arguments that have worked in this run.
type WorkedArguments map[string][]harness.Object

// Worked returns the run's [WorkedArguments], which may be added to.
func Worked(c *harness.Conn) WorkedArguments {
	worked := harness.Remembered[WorkedArguments](c)
	if *worked == nil {
		*worked = WorkedArguments{}
	}
	return *worked
}

// Operation describes the tool to the explorer.
func (t Call) Operation() *explore.Operation {
	hints := t.Definition.Get("annotations")
	return &explore.Operation{
		Name: t.Name, Description: t.Definition.Get("description").Text(), Schema: t.Definition.Get("inputSchema").Data(), IsTool: true, ReadOnly: t.ReadOnly,
		OnlyAdds: hints.Get("destructiveHint").Data() == false && !hints.Get("idempotentHint").IsTrue(),
	}
}

// Saved returns what the setup calls have saved.
func (t Call) Saved() map[string]any { return t.catalog.saved }

// WithArguments returns the call with others.
func (t Call) WithArguments(arguments harness.Object) Call {
	t.Arguments = arguments
	return t
}

// MayRepeat reports whether a probe may change, cancel or repeat the call. One that the user spelt out for a tool with effects is left alone.
func (t Call) MayRepeat() bool { return !t.Given || t.ReadOnly }

// NotRepeated is why a probe was not made where MayRepeat forbids it.
const NotRepeated = "A call with given arguments of a tool that is not read-only is never changed, or repeated for a probe. To test this, name the tool without arguments, in a sandbox."

// With returns the call with one argument changed.
func (t Call) With(path []string, argument any) Call {
	return t.edited(path, func(members harness.Object, key string) { members[key] = argument })
}

// Without returns the call with one argument left out.
func (t Call) Without(path []string) Call {
	return t.edited(path, func(members harness.Object, key string) { delete(members, key) })
}

func (t Call) edited(path []string, edit func(members harness.Object, key string)) Call {
	t.Arguments = maps.Clone(t.Arguments)
	members := t.Arguments
	for _, key := range path[:len(path)-1] {
		inner, _ := members[key].(harness.Object)
		copied := harness.Object{}
		maps.Copy(copied, inner)
		members[key], members = copied, copied
	}
	edit(members, path[len(path)-1])
	return t
}

// Validity tells whether the arguments fit the input schema. Neither is true where it cannot be applied.
func (t Call) Validity() (valid, invalid bool) {
	broken, err := t.catalog.violations(t.Definition.Get("inputSchema"), false, t.Arguments)
	return err == nil && len(broken) == 0, len(broken) > 0
}

// Shown returns the arguments for a sentence.
func (t Call) Shown() string { return crash.Shown(t.Arguments) }

// HowToSupply is a sentence on how the user gives the tool arguments.
func (t Call) HowToSupply() string {
	example := "{…}"
	if encoded, err := text.JSON(t.Arguments); err == nil && len(t.Arguments) > 0 && len(encoded) <= 200 && !t.Given {
		example = string(encoded)
	}
	return fmt.Sprintf("Give it arguments that work with --call %s.", shellescape.Quote(t.Name+"="+example))
}

// RequiresTask reports whether the tool runs only as a task.
func (t Call) RequiresTask() bool {
	return t.Definition.Get("execution", "taskSupport").Text() == "required"
}

// Send calls the tool. In a stateless revision it mirrors the arguments that ask for it into headers, which the options may change.
func (t Call) Send(c *harness.Conn, options ...harness.Option) *harness.Pending {
	t.catalog.called[t.Name], _ = t.catalog.find(c, t.Name)
	mirroring := harness.EditHeader(func(header http.Header) {
		for _, param := range t.HeaderParams() {
			if plain, present := paramheader.Text(param.In(t.Arguments)); present && c.Revision().IsStateless() {
				header.Set(param.Header, spec.HeaderValue(plain))
			}
		}
	})
	return c.Send("tools/call", harness.Object{"name": t.Name, "arguments": t.Arguments}, append([]harness.Option{mirroring}, options...)...)
}

// CancelSlow cancels a call that has timed out. A request behind it shows whether the server still answers.
func CancelSlow(c *harness.Conn, call *harness.Pending) (stillAnswers bool) {
	call.Cancel()
	timeout := c.Options().Timeout
	if c.Server().ProbeMethod == "ping" {
		return !c.Probe(harness.Within(timeout)).IsLost()
	}
	// Only a ping has to be answered promptly. Any other request may wait its turn behind the tool.
	if c.Probe(harness.Within(timeout), harness.Breaking("it does not wait for a tool")).IsLost() {
		c.NoVerdict("The server answered nothing for %s after %s had timed out. If that tool is slow, raise --timeout or leave it out with --never-call.",
			timeout, call.Request.Subject())
		return false
	}
	return true
}

// RunsCode reports whether a tool seems to run what it is given, so that an exception is the answer to made-up text.
func (t Call) RunsCode() bool {
	description := strings.ToLower(t.Name + " " + t.Definition.Get("description").Text())
	says := func(word string) bool { return strings.Contains(description, word) }
	takes := func(name string) bool { return t.Definition.Get("inputSchema", "properties", name).Exists() }
	return slices.ContainsFunc([]string{"script", "expression", "function", "command"}, takes) ||
		((takes("code") || takes("source")) && slices.ContainsFunc([]string{"run", "exec", "eval", "compile", "pars"}, says))
}
