package repeats

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// emptyCalls had empty arguments.
type emptyCalls struct{ candidates }

var argumentsOptional = &harness.Check{
	ID:         "tools/arguments-optional",
	Level:      spec.Advice,
	Needs:      "tools",
	CallsTools: true,
	Section:    "https://github.com/tidewave-ai/tidewave_phoenix/pull/39",
	Also:       []spec.Section{"server/tools#calling-tools"},
	Rule:       "A tool that requires no argument is served when the call has no arguments member. Windsurf was reported to fail on a server that demands it, and the TypeScript and Python SDKs' clients leave it out too.",
	Sends:      "One allowed call that succeeded with empty arguments, again without that member.",
	Passes:     "It is served.",
	Fix:        "Treat missing arguments as an empty object.",
	NotSeen:    "No call that may be repeated succeeded with empty arguments.",
	Start:      harness.SharedDirty,
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if isPlainSuccess(e) && e.Request.Message.Params().Get("arguments").Len() == 0 {
			harness.Common[emptyCalls](w).add(e)
		}
	}),
	Run: func(c *harness.Conn) {
		for _, made := range harness.Common[emptyCalls](c).repeatable(c, true) {
			bare := made.send(c, harness.WithoutParam("arguments"))
			if !probe.EndsInTime(c, bare) {
				bare.Cancel()
				return
			}
			reply := bare.Await()
			switch {
			case traffic.Succeeded(reply):
				c.Pass()
			case reply.IsLost(), isServed(c, made): // the tool may refuse for a reason of its own
				c.Fail(reply, "Without arguments, the call of %q got %s. With empty arguments it is served.", made.name, reply)
			default:
				continue
			}
			return
		}
	},
}

func isServed(c *harness.Conn, made call) bool {
	control := made.send(c)
	if !probe.EndsInTime(c, control) {
		control.Cancel()
		return false
	}
	return traffic.Succeeded(control.Await())
}
