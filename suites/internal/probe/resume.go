package probe

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const replayGrace = 250 * time.Millisecond

// ResumePoint is the first event id on the stream of a request.
type ResumePoint struct {
	Asked   transcript.Message
	eventID string
	session string // the only one in which the id means this event
}

// ResumePointOf finds the point on the stream that brought a reply.
func ResumePointOf(c *harness.Conn, reply *transcript.Reply) (point ResumePoint, found bool) {
	first := c.Find(func(e *transcript.Event) bool { return e.HTTP == reply.Request.HTTP && e.SSE != nil && e.SSE.ID != "" })
	if first == nil {
		return point, false
	}
	return ResumePoint{reply.Request.Message, first.SSE.ID, c.SessionID()}, true
}

// Judge resumes the stream, after a later one of the session has had its answer.
func (p ResumePoint) Judge(c *harness.Conn, j harness.Judge) {
	if c.SessionID() != p.session {
		j.Untested(reports.NotSeen, "The server ended the session before its stream could be resumed.")
		return
	}
	resumed := Get(c, harness.Header(HeaderLastEventID, p.eventID), harness.Breaking("resumes a stream whose answer has come"))
	if resumed == nil || !IsServed(resumed) {
		j.Skip("The server does not resume a stream that has ended.")
		return
	}
	x := resumed.Request.HTTP
	// A store of events may lag behind the headers. Once it has begun, the rest comes at once.
	c.Await(func(e *transcript.Event) bool {
		return e.HTTP == x && (e.Kind == transcript.Received || e.Kind == transcript.BodyEnd)
	}, harness.UpTo(replayGrace), harness.Optional())
	c.Probe()
	foreign := func(e *transcript.Event) bool {
		// An id that no request had is a finding of its own.
		return e.HTTP == x && e.Pairing == transcript.Duplicate && !e.Message.ID().Equal(p.Asked.ID())
	}
	if replayed := c.Find(foreign); replayed != nil && replayed.HTTP.RequestHeader.Get(spec.HeaderSession) == p.session {
		j.Fail(replayed, "Resuming the stream of request %s replayed the answer to request %s.", p.Asked.ID(), replayed.Message.ID())
		return
	}
	j.Pass()
}
