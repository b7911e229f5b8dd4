package harness

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// A server may end a session at any time, and a client then starts a new one. The first try at a scenario
// stops there, since the next may get through in one session. The last try goes on in a new session.

// outlastSession returns the reply to a request, which it sends again in a new session if the server has ended the old one.
func (p *Pending) outlastSession(reply *Reply) *Reply {
	c, a := p.conn, p.conn.attempt
	if p.sessionEnded(reply) {
		mayHaveRun := p.outgoing.hasEffects && reply.Status != http.StatusNotFound
		if a.alone && a.run != nil && p.session.renewable && !mayHaveRun {
			p = p.resendInNewSession()
			reply = p.wait()
		}
		if p.sessionEnded(reply) {
			c.session.locked(func() { c.session.unfit, a.unanswered = true, nil })
			a.shaky = true
			a.stop(halt{cause: reports.Unresponsive, reason: "The server ended the session before the scenario was over.", at: reply})
		}
	}
	if a.renewed && reply.IsRefusal() && restsOnSession(reply.Request.Message) {
		a.stop(halt{cause: reports.Blocked, reason: fmt.Sprintf("The server ended the session that %s rested on.", reply.subject()), at: reply})
	}
	return reply
}

// sessionEnded tells the end of the session from a fault with one request, by whether a harmless request gets 404.
func (p *Pending) sessionEnded(reply *Reply) bool {
	// A session that ends under a request may leave its stream empty.
	endedEmpty := reply.Status == http.StatusOK && reply.silence != nil && !reply.lost && !reply.Request.Excused
	if reply.Status != http.StatusNotFound && !endedEmpty {
		return false
	}
	c, s := p.conn.attempt.conn(p.session), p.session
	id := reply.Request.HTTP.RequestHeader.Get(sessionHeader)
	live := c.Transport() == spec.SSE && p.outgoing.reference == "" && s.agreed.Load() != nil
	s.locked(func() { live = live || slices.Contains(s.web.issued, id) })
	if !live || p.outgoing.anonymous || c.server.Harmless == "" {
		return false
	}
	if !s.expired {
		control := c.Send(c.server.Harmless, nil).wait()
		s.expired = control.Status == http.StatusNotFound || (c.Transport() == spec.SSE && control.lost && !control.timedOut)
	}
	return s.expired
}

// resendInNewSession returns what stands for the same message. A batch goes out whole again.
func (p *Pending) resendInNewSession() *Pending {
	c, a := p.conn, p.conn.attempt
	p.session.locked(func() {
		a.unanswered = slices.DeleteFunc(a.unanswered, func(s silence) bool { return s.session == p.session })
	})
	if c.session == p.session {
		c.session, a.renewed = a.open(p.session.client, Own).session, true
		c.session.lastID.Store(max(c.session.lastID.Load(), p.session.lastID.Load()))
	}
	all, err := c.session.sendFrame(p.outgoing)
	c.adopt(err, all...)
	same := slices.IndexFunc(all, func(again *Pending) bool { return again.Request.Message.ID().Equal(p.Request.Message.ID()) })
	p.Request = all[same].Request
	return all[same]
}

// restsOnSession reports whether a request refers to something that only an earlier session may know.
func restsOnSession(request transcript.Message) bool {
	return request.Params().Get("cursor").Exists() || request.Params().Get("taskId").Exists() || request.Method() == "resources/unsubscribe"
}
