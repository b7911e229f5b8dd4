// Package repeats makes a tool call that has succeeded once more, in another way. It follows the scenarios that pick the calls.
package repeats

import (
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part { return harness.Parts(argumentsOptional, droppedCallResumes) }

// The bounds on the calls that a check remembers.
const maxCalls, maxCallBytes = 50, 4 << 10

// call is a tool call that succeeded.
type call struct {
	name      string
	arguments transcript.Value
	took      time.Duration
}

// candidates holds the first call of each tool that suits a check. The check's watcher adds to it.
type candidates struct {
	mu    sync.Mutex
	calls []call
}

// add takes the answer to a call.
func (s *candidates) add(answer *transcript.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := answer.Item()
	if len(s.calls) == maxCalls || len(answer.Request.Raw) > maxCallBytes || slices.ContainsFunc(s.calls, func(c call) bool { return c.name == name }) {
		return
	}
	// A copy does not hold on to its message.
	encoded, _ := answer.Request.Message.Params().Get("arguments").MarshalJSON()
	arguments, _ := transcript.Parse(encoded)
	s.calls = append(s.calls, call{name, arguments, answer.Time.Sub(answer.Request.Time)})
}

// repeatable returns the calls of read-only tools and, with effectsToo, of those that the user allows without naming them.
func (s *candidates) repeatable(c *harness.Conn, effectsToo bool) []call {
	s.mu.Lock()
	calls := slices.Clone(s.calls)
	s.mu.Unlock()
	if len(calls) == 0 {
		return nil
	}
	allowed, tools := c.Options().Calls, c.List("tools/list").Items
	return slices.DeleteFunc(calls, func(made call) bool {
		hasEffects := slices.ContainsFunc(tools, func(tool transcript.Value) bool {
			return tool.Get("name").Text() == made.name && !tool.Get("annotations", "readOnlyHint").IsTrue()
		})
		isListed := slices.ContainsFunc(tools, func(tool transcript.Value) bool { return tool.Get("name").Text() == made.name })
		isNamed := slices.ContainsFunc(allowed.Named, func(named harness.NamedCall) bool { return named.Name == made.name }) ||
			slices.ContainsFunc(allowed.Setup, func(setup reports.Call) bool { return setup.Name == made.name })
		return !isListed || (hasEffects && (!effectsToo || isNamed)) || c.MayCall(made.name) != nil
	})
}

func (made call) send(c *harness.Conn, options ...harness.Option) *harness.Pending {
	options = append(options, harness.Breaking("no rule, but it repeats a call in an unusual way"))
	return c.Send("tools/call", harness.Object{"name": made.name, "arguments": made.arguments}, options...)
}

// isPlainSuccess reports whether an event is the result of a call that needed nothing more from the client.
func isPlainSuccess(e *transcript.Event) bool {
	result, isResult := e.ResultOf("tools/call")
	if !isResult || e.Excused {
		return false
	}
	params := e.Request.Message.Params()
	return e.Message.IsCompleteToolResult() && !result.Get("isError").IsTrue() &&
		params.Get("arguments").IsObject() && !params.Get("task").Exists() && !params.Get("inputResponses").Exists()
}
