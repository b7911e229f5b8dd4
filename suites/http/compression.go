package http

import (
	"net/http"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// An event was held back if it trails the head of its stream by heldTime, and the answer follows within togetherTime.
const heldTime, togetherTime = 500 * time.Millisecond, 20 * time.Millisecond

var compressionHoldsNothing = &harness.Check{
	ID:         "compat/compression-holds-no-events",
	Level:      spec.Advice,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    "https://github.com/modelcontextprotocol/typescript-sdk/pull/231",
	Rule:       "Compression does not hold the events of a stream back. Clients of the TypeScript SDK were reported to get no stream from a server that compresses it.",
	Sends:      "A GET that accepts gzip and, if that is compressed and silent, one that does not. The streams of slow requests are watched too.",
	Passes:     "Streams are not compressed, or their events arrive when they are written.",
	Fix:        "Leave text/event-stream out of compression, as Cache-Control: no-transform does for most middleware, or flush after each event.",
	NotSeen:    "No stream showed whether its events are held back.",
	Watch:      watchCompression,
}

// judgeCompressedGet compares a compressed GET stream with a plain one, in a session of its own.
func judgeCompressedGet(c *harness.Conn, get *harness.Pending) {
	firstEvent := func(c *harness.Conn, get *harness.Pending, wait time.Duration) *transcript.Event {
		return c.Await(func(e *transcript.Event) bool { return e.HTTP == get.Request.HTTP && e.SSE != nil }, harness.UpTo(wait))
	}
	j := c.For(compressionHoldsNothing)
	if firstEvent(c, get, probe.Grace) != nil {
		j.Pass()
		return
	}
	other := c.Another(harness.Own)
	defer other.Close()
	if firstEvent(other, other.HTTP(http.MethodGet, harness.Header("Accept-Encoding", "identity")), probe.Grace) == nil {
		j.Untested(reports.NotSeen, "The GET stream is compressed, and had no event to show whether it is flushed.")
		return
	}
	j.That(firstEvent(c, get, c.Options().Timeout/5) != nil, get.Await(),
		"The GET stream starts with an event, but with %s compression that event does not arrive.", get.Request.HTTP.Compression)
}

func watchCompression(w *harness.Watch) func(*transcript.Event) {
	type stream struct{ head, first *transcript.Event }
	streams := map[*transcript.Exchange]*stream{}
	return func(e *transcript.Event) {
		switch s := streams[e.HTTP]; {
		case e.Kind == transcript.Status && e.HTTP.IsStream() && e.HTTP.Compression == "":
			w.Pass()
		case e.Kind == transcript.Status && e.HTTP.IsStream() && len(streams) < traffic.MaxRemembered:
			streams[e.HTTP] = &stream{head: e}
		case s == nil:
		case e.Kind == transcript.BodyEnd:
			delete(streams, e.HTTP)
		case e.IsAnswer() && s.first != nil && e.Time.Sub(s.head.Time) > heldTime:
			w.That(s.first.Time.Sub(s.head.Time) < heldTime || e.Time.Sub(s.first.Time) > togetherTime, e,
				"The stream of %s uses %s compression, and its first event arrived only with the answer.", e.Subject(), e.HTTP.Compression)
		case s.first == nil && isWrittenEarly(e):
			s.first = e
		}
	}
}

// isWrittenEarly reports whether a server writes an event before its work is done: one that primes the stream, or progress short of its total.
func isWrittenEarly(e *transcript.Event) bool {
	progress, isProgress := e.Notification("notifications/progress")
	return (e.SSE != nil && e.Flaw == transcript.Blank) || (isProgress && progress.Get("progress").Float() < progress.Get("total").Float())
}
