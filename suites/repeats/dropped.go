package repeats

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// dropLead is how far ahead of its answer a stream has to be dropped. A server may forget a stream once it has written that.
const dropLead = 200 * time.Millisecond

// slowCalls had an event id well ahead of their answer.
type slowCalls struct{ candidates }

var droppedCallResumes = &harness.Check{
	ID:         "tools/dropped-call-resumes",
	Level:      spec.Advice,
	Revisions:  spec.Between(spec.V20250326, spec.V20251125),
	Transports: spec.On(spec.HTTP),
	Needs:      "tools",
	CallsTools: true,
	Section:    "https://github.com/cloudflare/agents/pull/1607",
	Also:       []spec.Section{section.HTTPResumability},
	Rule:       "A server that gives its events ids delivers a call's answer when the stream is dropped and resumed. Replay is optional, but an id makes the SDKs' clients resume and wait for it.",
	Sends:      "One allowed read-only call that answered well after its first event id. It is made again, dropped at that id, and resumed with Last-Event-ID.",
	Passes:     "The answer comes on the resumed stream.",
	Fix:        "Let the call run on when its connection closes, and store its events for replay. Or send no event ids.",
	NotSeen:    "No read-only call took long enough after an event id for its stream to be dropped.",
	Start:      harness.Own,
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		firstID := map[*transcript.Exchange]time.Time{}
		return func(e *transcript.Event) {
			switch at, hasID := firstID[e.HTTP]; {
			case e.Kind == transcript.BodyEnd:
				delete(firstID, e.HTTP)
			case hasID && isPlainSuccess(e) && e.Time.Sub(at) > dropLead:
				harness.Common[slowCalls](w).add(e)
			case !hasID && e.SSE != nil && e.SSE.ID != "" && len(firstID) < traffic.MaxRemembered:
				firstID[e.HTTP] = e.Time
			}
		}
	},
	Run: func(c *harness.Conn) {
		if calls := harness.Common[slowCalls](c).repeatable(c, false); len(calls) > 0 {
			dropAndResume(c, calls[0])
		}
	},
}

// sendUpToID makes a call, and returns the first event with an id on its stream, or nil.
func sendUpToID(c *harness.Conn, made call) (*harness.Pending, *transcript.Event) {
	sent := made.send(c, harness.Meta("progressToken", "conform-dropped"))
	return sent, c.Await(func(e *transcript.Event) bool { return e.HTTP == sent.Request.HTTP && e.SSE != nil && e.SSE.ID != "" }, harness.During(sent))
}

func dropAndResume(c *harness.Conn, made call) {
	sent, id := sendUpToID(c, made)
	isAnswer := func(e *transcript.Event) bool { return e.IsAnswer() && e.Request == sent.Request }
	// An answer from a cache would be under way by now.
	if id == nil || c.Await(isAnswer, harness.UpTo(dropLead/2), harness.Optional()) != nil {
		return
	}
	sent.HangUp()
	defer sent.Cancel()
	get, head := probe.Reopen(c, harness.Header(probe.HeaderLastEventID, id.SSE.ID))
	isRefused := head != nil && head.HTTP.Status/100 != 2
	if isRefused && probe.HasEndedSession(c) {
		c.Untested(reports.NotSeen, "The server ended the session with the stream, as it may at any time.")
		return
	}
	if isRefused {
		reply := get.Await()
		c.Fail(reply, "The stream of %q has event ids, but the GET that resumes it got %s.", made.name, reply)
		return
	}
	wait := 2*made.took + time.Second
	// A server may close the resumed stream too, for the client to poll.
	for giveUp, lastID := time.Now().Add(wait), id.SSE.ID; ; {
		event := c.Await(func(e *transcript.Event) bool {
			if e.HTTP == get.Request.HTTP && e.SSE != nil && e.SSE.ID != "" {
				lastID = e.SSE.ID
			}
			return isAnswer(e) || (e.HTTP == get.Request.HTTP && e.Kind == transcript.BodyEnd)
		}, harness.UpTo(time.Until(giveUp)))
		if event != nil && !isAnswer(event) && time.Now().Before(giveUp) {
			c.Await(nil, harness.UpTo(wait/10), harness.Optional())
			get, _ = probe.Reopen(c, harness.Header(probe.HeaderLastEventID, lastID))
			continue
		}
		c.That(c.Find(isAnswer) != nil, get.Request, "The stream of %q was dropped at its first event id and resumed, but the answer did not come in twice the time that the call takes.", made.name)
		return
	}
}
