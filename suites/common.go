package suites

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// The error codes that JSON-RPC and the specification define.
const (
	codeParseError         = -32700
	codeInvalidRequest     = -32600
	codeMethodNotFound     = -32601
	codeInvalidParams      = -32602
	codeInternalError      = -32603
	codeResourceNotFound   = -32002
	codeHeaderMismatch     = -32020
	codeMissingCapability  = -32021
	codeUnsupportedVersion = -32022
	codeURLElicitation     = -32042
)

var (
	onStdio = []spec.Transport{spec.Stdio}
	onHTTP  = []spec.Transport{spec.HTTP}
	onSSE   = []spec.Transport{spec.SSE}
)

// Short names for what every check spells out.
type (
	object   = harness.Object
	event    = transcript.Event
	value    = transcript.Value
	checks   = []*harness.Check
	sections = []spec.Section
	levels   = map[spec.Revision]spec.Level
)

// each makes a watcher that keeps no state.
func each(see func(*harness.Watch, *event)) func(*harness.Watch) func(*event) {
	return func(w *harness.Watch) func(*event) {
		return func(e *event) { see(w, e) }
	}
}

// eachMessage makes a watcher of the server's messages that keeps no state.
func eachMessage(see func(*harness.Watch, *event)) func(*harness.Watch) func(*event) {
	return each(func(w *harness.Watch, e *event) {
		if e.Kind == transcript.Received {
			see(w, e)
		}
	})
}

// levelIn gives one level to several revisions.
func levelIn(level spec.Level, revisions []spec.Revision) levels {
	at := levels{}
	for _, revision := range revisions {
		at[revision] = level
	}
	return at
}

func unlessStatelessOnly(server *harness.Server) string {
	if server.SpeaksHandshake {
		return "It binds only a server that has no handshake."
	}
	return ""
}

// unlessJudged gives the reason to show for each check that gets no other verdict, so that no unrelated failure is blamed.
func unlessJudged(c *harness.Conn, reason string, others ...*harness.Check) {
	for _, check := range others {
		c.For(check).Untested(reports.NotSeen, "%s", reason)
	}
}

// contains reports whether an array holds the string.
func contains(array value, text string) bool {
	return slices.ContainsFunc(array.Items(), func(item value) bool { return item.IsString() && item.Text() == text })
}

// mayCall reports whether the user's consent covers a call of the name. If not, that leaves the judge's check untested.
func mayCall(c *harness.Conn, judge harness.Judge, name string) bool {
	err := c.MayCall(name)
	if err != nil {
		judge.Untested(reports.NotAllowed, "%v", err)
	}
	return err == nil
}
