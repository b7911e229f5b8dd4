package tools

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var pingDuringCall = &harness.Check{
	ID: "ping/answered-during-call",
	// The text says "promptly", and gives no time. A ping that waits out the whole timeout fails jsonrpc/request-answered.
	Level:      spec.Advice,
	Revisions:  spec.Handshake(),
	CallsTools: true,
	Section:    "basic/utilities/ping#behavior-requirements",
	Rule:       "A ping is answered while a tool is at work. A client that pings may take the server for dead otherwise.",
	Sends:      "ping, during up to three calls that last more than a quarter of a second.",
	Passes:     "Its answer comes before the tool's. A wait of less than a second is not judged.",
	Fix:        "Go on reading requests while a tool runs: await its work, or move it to a thread.",
	NotSeen:    "No allowed call took long enough.",
}

const (
	atWorkAfter = 250 * time.Millisecond
	notPrompt   = time.Second
)

// pingIfAtWork sends the probe request beside a call that is still running after a while, or returns nil.
func (t *caller) pingIfAtWork(o *callOutcome, see func(*transcript.Event) bool) *harness.Pending {
	if t.pings == 0 || o.pending.Request.Excused || t.Await(see, harness.During(o.pending), harness.UpTo(atWorkAfter)) != nil || o.pending.IsDone() {
		return nil
	}
	t.pings--
	return t.SendProbe()
}

// judgePing comes after the call's reply. The watchers report a probe request that is lost.
func (t *caller) judgePing(o *callOutcome, ping *harness.Pending) {
	if ping == nil || o.reply.Answer == nil {
		return
	}
	reply, about := ping.Await(), t.For(pingDuringCall).About(o.Name)
	switch toolEnded := o.reply.Answer.Time; {
	case reply.IsLost():
		t.pings = 0
	case reply.Answer == nil || reply.What() != "ping":
	case toolEnded.Sub(reply.Answer.Time) > atWorkAfter:
		about.Pass()
	case reply.Answer.Time.Sub(reply.Request.Time) >= notPrompt && toolEnded.Sub(reply.Request.Time) >= notPrompt:
		about.Fail(reply, "The server answered a ping only when the tool %q had finished.", o.Name)
	}
}
