package client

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

func (p *Pending) outlastSession(reply *transcript.Reply, renew func() (*Conn, *Incident)) (*transcript.Reply, *Incident) {
	owner := p.conn.owner
	ended, incident := p.hasSessionEnded(reply)
	mayHaveRun := p.message.HasEffects && reply.Status != http.StatusNotFound
	if ended && renew != nil && owner.LastTry && p.conn.renewable && !mayHaveRun {
		if reply, incident = p.resend(renew); incident == nil {
			ended, incident = p.hasSessionEnded(reply)
		}
	}
	switch {
	case incident != nil:
		return nil, incident
	case ended:
		p.conn.monitor.Do(func() { p.conn.notReusable = true })
		owner.Signs.Add(Unstable)
		return nil, &Incident{Cause: reports.Unresponsive, Reason: "The server ended the session before the scenario was over.", Reply: reply, SessionEnded: true}
	case owner.Signs.Has(Renewed) && reply.IsRefusal() && dependsOnSession(reply.Request.Message):
		return nil, &Incident{Cause: reports.Blocked, Reason: fmt.Sprintf("The server ended the session that %s depended on.", reply.What()), Reply: reply}
	}
	return reply, nil
}

// hasSessionEnded tells the end of the session from a fault with one request, by whether a probe request gets 404.
func (p *Pending) hasSessionEnded(reply *transcript.Reply) (bool, *Incident) {
	c := p.conn
	// A session that ends under a request may leave its stream empty.
	endedEmpty := reply.Status == http.StatusOK && reply.Unanswered != nil && !reply.IsLost() && !reply.Request.Excused
	if reply.Status != http.StatusNotFound && !endedEmpty {
		return false, nil
	}
	var hasSession bool
	if c.monitor.Do(func() { hasSession = c.transport.HasSession(p.delivery) }); !hasSession || p.message.Anonymous || c.Server.ProbeMethod == "" {
		return false, nil
	}
	if c.expired {
		return true, nil
	}
	sent, incident := c.Send(c.Request(c.Server.ProbeMethod, nil))
	if incident != nil {
		return false, incident
	}
	probe, incident := sent[0].wait()
	c.expired = incident == nil && (probe.Status == http.StatusNotFound || (c.Server.Transport == spec.SSE && probe.Loss == transcript.Disconnected))
	return c.expired, incident
}

// resend makes p stand for the same message in a new session. A batch goes out whole again.
func (p *Pending) resend(renew func() (*Conn, *Incident)) (*transcript.Reply, *Incident) {
	c, incident := renew()
	if incident != nil {
		return nil, incident
	}
	c.owner.Signs.Add(Renewed)
	c.lastID.Store(max(c.lastID.Load(), p.conn.lastID.Load()))
	sent, incident := c.Send(p.message)
	if incident != nil {
		return nil, incident
	}
	again := sent[slices.Index(p.delivery.Sent, p.Request)]
	reply, incident := again.wait()
	p.Request, p.conn, p.delivery, p.answer = again.Request, c, again.delivery, nil
	return reply, incident
}

// dependsOnSession reports whether a request refers to something that only an earlier session may know.
func dependsOnSession(request transcript.Message) bool {
	return request.Params().Get("cursor").Exists() || request.Params().Get("taskId").Exists() || request.Method() == "resources/unsubscribe"
}
