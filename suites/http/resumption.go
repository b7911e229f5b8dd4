package http

import (
	"crypto/sha256"
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var eventIDsUnique = &harness.Check{
	ID:         "http/event-ids-unique",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPResumability,
	Rule:       "No two events share an id, across all the streams of a session or, without sessions, of a client.",
	Passes:     "Every id is new, unless its event is being replayed.",
	Fix:        "Put the stream's own id into each event id, or count across the session. Or send no ids, if you do not resume streams.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		type use struct {
			stream *transcript.Exchange
			data   [sha256.Size]byte
		}
		seen := map[[sha256.Size]byte]use{}
		var last *transcript.SSE // the messages of a batch share one event
		return func(e *transcript.Event) {
			if e.SSE == nil || e.SSE.ID == "" || e.SSE == last {
				return
			}
			last = e.SSE
			x := e.HTTP
			key, now := sha256.Sum256([]byte(sessionOf(x)+"\n"+e.SSE.ID)), use{x, sha256.Sum256(e.Raw)}
			earlier, taken := seen[key]
			if !taken && len(seen) < traffic.MaxRemembered {
				seen[key] = now
			}
			// An event without data may only restate how far its stream has come.
			continues := taken && (earlier.stream == x || isResumption(x) || (x.Method == http.MethodGet && earlier.stream.Method == http.MethodGet))
			repeats := continues && (len(e.Raw) == 0 || (earlier.data == now.data && earlier.stream != x))
			w.That(!taken || repeats, e, "The server gave the event id %q to a second event.", e.SSE.ID)
		}
	},
}

var resumesOwnStream = &harness.Check{
	ID:         "http/resumes-own-stream",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPResumability,
	Rule:       "Resuming a stream never replays the messages of another.",
	Sends:      "Two probe requests, or two allowed tool calls, then a GET whose Last-Event-ID is the first id on the earlier stream.",
	Passes:     "The later request's answer is not replayed. A server need not resume at all.",
	Fix:        "Store events by stream, and replay only from the stream that the id belongs to.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		first, streamed := callStreamed(c)
		switch {
		case streamed:
			point, hasID := probe.ResumePointOf(c, first) // the answer itself may be a long list, and is not held on to
			if !hasID {
				c.Skip("The server gives its events no ids.")
				return
			}
			c.Given(c.Call(point.Asked.Method(), nil)).To(harness.BeAnswered())
			point.Judge(c, c.Judge)
		case !c.Declares("tools"):
			c.Skip("The server answers with JSON, not with event streams.")
		case c.Options().Calls.AllowsAny():
			c.Untested(reports.NotSeen, "No two requests were answered on event streams with ids.")
		default:
			c.Untested(reports.NotAllowed, "The server answers probe requests with JSON. Its tool calls may stream: allow some with --call-tools.")
		}
	},
}

var eventIDsTellStream = &harness.Check{
	ID:         "http/event-ids-tell-stream",
	Level:      spec.Should,
	Revisions:  spec.Only(spec.V20251125),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPResumability,
	Rule:       "An event id lets the server tell which stream the event was on.",
	Unchecked:  "Event ids are opaque to a client. What this rule is for is judged by http/resumes-own-stream.",
}

var dropIsNoCancel = &harness.Check{
	ID:         "http/disconnect-is-no-cancellation",
	Level:      spec.Should,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Rule:       "A dropped connection does not cancel its request.",
	Unchecked:  "A server need not deliver an answer after the drop, so only the side effects of a known slow tool could show whether the work went on.",
}
