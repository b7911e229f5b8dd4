package schema

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var safeIntegers = &harness.Check{
	ID:      "compat/safe-integers",
	Level:   spec.Advice,
	Needs:   "tools",
	Section: "https://github.com/RevenueCat/ai-toolkit/issues/26",
	Also:    []spec.Section{"https://github.com/mrexodia/ida-pro-mcp/issues/510"},
	Rule:    "The integers in a tool's inputSchema and structured content lie within 2^53, as JavaScript needs. The Anthropic API was reported to refuse a schema with a maximum of 2^63-1, and Copilot CLI to crash on a 64-bit value in a result.",
	Passes:  "No integer lies beyond 2^53, unless the call's own arguments held one.",
	Fix:     "Leave out a bound that only repeats the range of a 64-bit type. Send large ids and addresses as strings.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		judge := func(tool string, holder transcript.Value) {
			if path, found := unsafeInteger(holder.Data()); found {
				at := holder.At(path...)
				w.About(tool).Fail(at, "The tool %q has the integer %s at %s, which JavaScript cannot hold exactly.", tool, at, at.Path())
			} else if holder.Exists() {
				w.Pass()
			}
		}
		if list, isList := e.ResultOf("tools/list"); isList {
			for _, tool := range list.Get("tools").Items() {
				judge(tool.Get("name").Text(), tool.Get("inputSchema"))
			}
		}
		if result, isCall := e.ResultOf("tools/call"); isCall {
			if _, mayEcho := unsafeInteger(e.Request.Message.Params().Data()); !mayEcho {
				judge(e.Item(), result.Get("structuredContent"))
			}
		}
	}),
}

// unsafeInteger returns the first path, in the order of keys, of a number that is written as an integer beyond 2^53.
func unsafeInteger(value any) (path []string, found bool) {
	switch value := value.(type) {
	case json.Number:
		magnitude, err := strconv.ParseUint(strings.TrimPrefix(value.String(), "-"), 10, 64)
		return nil, !strings.ContainsAny(value.String(), ".eE") && (err != nil || magnitude > 1<<53)
	case []any:
		for i, item := range value {
			if rest, found := unsafeInteger(item); found {
				return append([]string{strconv.Itoa(i)}, rest...), true
			}
		}
	case map[string]any:
		for key, member := range value {
			if rest, has := unsafeInteger(member); has && (!found || key < path[0]) {
				path, found = append([]string{key}, rest...), true
			}
		}
	}
	return path, found
}
