package harness

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// There are two waits: [Pending.Await] for a reply, and [Conn.Await] for an event.

// Pending is something sent, whose reply has not been waited for.
type Pending struct {
	// Request is the Sent event. Over HTTP, its exchange is that of all the events of the response.
	Request *transcript.Event

	conn    *Conn
	pending *client.Pending
	reply   *transcript.Reply
}

// Await waits for the reply, and resumes a stream that the server closed.
// Where the reply says nothing about the server's conformance, it stops the scenario.
func (p *Pending) Await() *transcript.Reply {
	if p.reply == nil {
		reply, incident := p.pending.Await(p.renew)
		p.conn.try.abortOn(incident)
		p.Request, p.reply = p.pending.Request, reply
	}
	return p.reply
}

// renew moves the scenario's connection to a new session, unless an earlier request has done so.
func (p *Pending) renew() (*client.Conn, *client.Incident) {
	c, t, ended := p.conn, p.conn.try, p.pending.Conn()
	t.unanswered = slices.DeleteFunc(t.unanswered, func(held heldEvent) bool { return held.connection.Conn == ended })
	if c.conn.Conn == ended {
		renewed, incident := t.dial(c.conn.client, Own)
		if incident != nil {
			return nil, incident
		}
		c.conn = renewed
	}
	return c.conn.Conn, nil
}

// IsDone reports whether [Pending.Await] would return at once.
func (p *Pending) IsDone() bool { return p.reply != nil || p.pending.IsSettled() }

// Cancel withdraws the request in the way that the revision and transport prescribe.
func (p *Pending) Cancel() {
	if c := p.conn; c.Transport() == spec.HTTP && c.Revision().IsStateless() {
		p.pending.HangUp()
	} else {
		c.Notify("notifications/cancelled", Object{"requestId": p.Request.Message.ID()})
	}
}

// HangUp closes the HTTP response, as a lost connection would. It does nothing on stdio.
func (p *Pending) HangUp() { p.pending.HangUp() }

// WaitOption changes [Conn.Await].
type WaitOption func(*wait)

type wait struct {
	timeout  time.Duration
	optional bool
	during   *Pending
}

// UpTo waits this long, in place of the run's timeout.
func UpTo(timeout time.Duration) WaitOption { return func(w *wait) { w.timeout = timeout } }

// Optional says that the event need not come. Otherwise a failure after its absence is tried again alone.
func Optional() WaitOption { return func(w *wait) { w.optional = true } }

// During looks at the events from a request on, and ends the wait when its reply is there. It implies [Optional],
// and suits a request that may lawfully take long: [Pending.IsDone] tells afterwards whether it is still at work.
func During(request *Pending) WaitOption { return func(w *wait) { w.during = request } }

// Await returns the first of [Conn.Events] that matches, waiting for one up to the run's timeout. It returns nil if none came.
// match sees each event once, and must not use the connection. A nil match takes no event.
func (c *Conn) Await(match func(*transcript.Event) bool, options ...WaitOption) (found *transcript.Event) {
	w := wait{timeout: c.Options().Timeout}
	for _, option := range options {
		option(&w)
	}
	if match == nil {
		match = func(*transcript.Event) bool { return false }
	}
	var incident *client.Incident
	if w.during != nil {
		found, incident = w.during.pending.Follow(match, w.timeout)
	} else if found, incident = c.conn.AwaitEvent(match, w.timeout); found == nil && incident == nil && !w.optional {
		c.try.owner.Signs.Add(client.Unstable)
	}
	c.try.abortOn(incident)
	return found
}

// Find returns the first of [Conn.Events] that matches, or nil, without waiting.
func (c *Conn) Find(match func(*transcript.Event) bool) *transcript.Event {
	return c.Await(match, UpTo(0), Optional())
}

// Events returns the events of this connection since the scenario began, or the latest of them in a flood.
func (c *Conn) Events() []*transcript.Event { return c.conn.Events() }
