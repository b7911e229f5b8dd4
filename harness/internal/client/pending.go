package client

import (
	"cmp"
	"errors"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
)

var errFlooded = limits.Error{What: "thousands of other messages in place of an answer until the time was up", Flags: "--timeout"}

// Pending is something sent, whose reply has not been waited for.
type Pending struct {
	// Request is the Sent event.
	Request *transcript.Event

	conn        *Conn
	message     *Message
	delivery    *transport.Delivery
	wantsAnswer bool
	answer      *transcript.Event // under the lock
}

// Conn returns the connection that it was sent on.
func (p *Pending) Conn() *Conn { return p.conn }

// Finish sends what [transport.Request.HoldBack] kept.
func (p *Pending) Finish() { p.delivery.Finish() }

// HangUp closes the HTTP response. It does nothing on stdio.
func (p *Pending) HangUp() { p.conn.monitor.Do(p.delivery.HangUp) }

// HangUpIfUnanswered is [Pending.HangUp] for a response that still owes something.
func (p *Pending) HangUpIfUnanswered() {
	p.conn.monitor.Do(func() {
		if p.answer == nil && p.Request == p.delivery.Sent[0] {
			p.delivery.HangUp()
		}
	})
}

// IsSettled reports whether [Pending.Await] would return at once.
func (p *Pending) IsSettled() (settled bool) {
	p.conn.monitor.Do(func() { settled = p.isSettled() })
	return settled
}

func (p *Pending) isSettled() bool {
	return p.conn.overflow != nil || p.conn.transport.IsSettled(p.delivery, p.wantsAnswer, p.answer != nil)
}

// Await waits for the reply. If the server has ended the session, the last try at a scenario sends the message again
// on the connection that renew returns. renew may be nil.
func (p *Pending) Await(renew func() (*Conn, *Incident)) (*transcript.Reply, *Incident) {
	reply, incident := p.wait()
	if incident == nil {
		reply, incident = p.outlastSession(reply, renew)
	}
	if incident == nil && p.suggestsLock(reply) {
		p.conn.owner.Signs.Add(Contended)
	}
	return reply, incident
}

// Follow shows match each event from the request on, until that returns true, the reply is there or the time is up.
func (p *Pending) Follow(match func(*transcript.Event) bool, timeout time.Duration) (found *transcript.Event, incident *Incident) {
	c := p.conn
	var seen int
	c.monitor.Do(func() { seen = c.events.positionAfter(p.Request) })
	inTime, incident := p.waitResuming(timeout, func() bool {
		if found == nil {
			found = c.events.find(&seen, match)
		}
		return found != nil || p.isSettled()
	})
	// A brief look at a request that is still at work shows nothing of the server.
	if !inTime && incident == nil && timeout >= c.dialer.Timeout {
		c.transport.TimedOut(timeout)
	}
	return found, incident
}

// AwaitEvent returns the first of [Conn.Events] that matches, or nil if none came in time.
func (c *Conn) AwaitEvent(match func(*transcript.Event) bool, timeout time.Duration) (found *transcript.Event, incident *Incident) {
	var seen int
	var missed bool
	var overflow error
	_, incident = c.wait(c.monitor.After(timeout), func() bool {
		missed = missed || c.events.hasDropped(seen)
		if found = c.events.find(&seen, match); found != nil {
			return true
		}
		overflow = c.overflow
		return c.transport.State().Ended != nil || overflow != nil
	})
	switch {
	case incident != nil:
		return nil, incident
	case overflow != nil:
		return nil, OverLimit(overflow)
	case missed && found == nil:
		c.owner.Signs.Add(Unstable)
		return nil, OverLimit(limits.Error{What: "more messages than a scenario can look back on"})
	}
	return found, nil
}

// wait is every wait of an owner. It ends early where what it waits for cannot come.
func (c *Conn) wait(d transport.Deadline, done func() bool) (inTime bool, _ *Incident) {
	inTime = c.monitor.Wait(c.ctx, d, func() bool { return done() || c.owner.denied.Load() != nil })
	return inTime, c.interruption()
}

// waitResuming waits until done, and resumes the request's stream each time that the server closes it.
func (p *Pending) waitResuming(timeout time.Duration, done func() bool) (inTime bool, incident *Incident) {
	c := p.conn
	d := c.monitor.After(timeout)
	for resumptions := 0; ; resumptions++ {
		if inTime, incident = c.wait(d, done); incident != nil {
			return false, incident
		}
		if !inTime {
			return false, nil
		}
		var owed bool
		if c.monitor.Do(func() { owed = p.wantsAnswer && p.answer == nil }); !owed || resumptions == transport.MaxResumptions {
			return true, nil
		}
		switch resumed, err := c.transport.Resume(c.ctx, p.delivery, c.monitor.Until(d)); {
		case err != nil:
			return false, &Incident{Cause: reports.OverLimit, Reason: err.Error()}
		case !resumed:
			return true, CutShort(c.ctx)
		}
	}
}

func (p *Pending) wait() (reply *transcript.Reply, incident *Incident) {
	c := p.conn
	timeout := cmp.Or(p.message.Timeout, p.usualTimeout())
	var before int
	c.monitor.Do(func() { before = c.events.count() })
	inTime, incident := p.waitResuming(timeout, p.isSettled)
	if incident != nil {
		return nil, incident
	}
	if !inTime {
		c.transport.TimedOut(timeout)
	}
	c.monitor.Update(func() {
		if incident = p.hiddenAnswer(inTime, timeout, c.events.count()-before); incident == nil {
			reply, incident = p.reply(inTime, timeout)
		}
	})
	return reply, incident
}

// hiddenAnswer returns an incident where the answer may lie behind what the suite does not read.
func (p *Pending) hiddenAnswer(inTime bool, timeout time.Duration, eventsMeanwhile int) *Incident {
	c, end := p.conn, p.delivery.End
	switch {
	case p.answer != nil:
		return nil
	case c.overflow != nil:
		return OverLimit(c.overflow)
	case !p.wantsAnswer || c.Discovering:
		return nil
	}
	// A shortened wait is too brief to show a flood again.
	earlier, hangs := p.earlierHang()
	if !inTime && (eventsMeanwhile > c.events.limits.BufferEvents || (hangs && earlier.flooded && timeout < c.dialer.Timeout)) {
		c.notReusable = true
		c.owner.Signs.Add(Unstable)
		p.noteHang(true)
		return OverLimit(errFlooded)
	}
	if end != nil && errors.As(end.Err, &transport.RedirectError{}) {
		return OverLimit(end.Err)
	}
	return nil
}

func (p *Pending) reply(inTime bool, timeout time.Duration) (*transcript.Reply, *Incident) {
	c, d := p.conn, p.delivery
	reply := &transcript.Reply{Request: p.Request, Answer: p.answer, Head: d.Head, Body: d.Body}
	if d.Head != nil {
		reply.Status, reply.Header = d.Head.HTTP.Status, d.Head.HTTP.Header
		c.owner.Signs.Add(Responded)
	}
	if reply.Answer == nil && d.Body != nil && d.Body.Kind == transcript.Received && d.Body.Message.IsResponse() {
		reply.Answer = d.Body // an error without an id, to a notification or a whole batch
	}
	switch {
	case reply.Answer != nil:
		reply.Message = reply.Answer.Message
	case !c.Discovering && !c.owner.Signs.Has(Responded) && d.End != nil && transport.IsUnreachable(d.End.Err):
		// The server was gone before the scenario began, which says nothing of its subject.
		return nil, c.openFailed(&Incident{Reason: "A further connection could not be opened: " + d.End.Note + "."})
	case p.wantsAnswer || p.Request.HTTP != nil:
		p.giveUp(reply, inTime, timeout)
	}
	return reply, nil
}
