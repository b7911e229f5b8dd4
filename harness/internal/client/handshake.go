package client

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Initialize returns a correct initialize request. In a stateless revision it is that of a client of the newest handshake revision.
func (c *Conn) Initialize() *Message {
	revision := min(c.Server.AskedRevision, spec.V20251125)
	m := c.Request("initialize", Object{"protocolVersion": revision, "capabilities": c.capabilities(min(c.Server.Revision, revision)), "clientInfo": clientInfo()})
	if c.Server.Revision.IsStateless() {
		delete(Member(m.JSON, "params"), "_meta")
		m.IsCustom, m.EditHeader = true, append(m.EditHeader, func(header http.Header) {
			header.Del(spec.HeaderVersion)
			header.Del(spec.HeaderMethod)
		})
	}
	return m
}

// Initialized returns the notification that completes the handshake.
func Initialized() *Message { return Notification("notifications/initialized", nil) }

// Handshake makes a new connection ready for requests, in whichever way its revision has.
func (c *Conn) Handshake() *Incident {
	if c.Server.Revision.IsStateless() {
		if c.Server.Transport != spec.Stdio {
			return nil
		}
		// A launch has to prove itself, or a held lock would look like the scenario's doing.
		return c.expectToOpen(c.Request(c.Server.ProbeMethod, nil), isAnswered)
	}
	if incident := c.expectToOpen(c.Initialize(), (*transcript.Reply).IsResult); incident != nil {
		return incident
	}
	if c.Listens {
		// Ahead of the notification, which some servers answer with a request on this stream.
		c.transport.Listen(c.ctx)
	}
	_, incident := c.Call(Initialized())
	if incident == nil && c.Server.Transport != spec.HTTP {
		// On one channel, this tells an answer to the notification from an answer to the scenario's first request.
		incident = c.expectToOpen(c.Request(c.Server.ProbeMethod, nil), isAnswered)
	}
	c.renewable = incident == nil
	return incident
}

func isAnswered(reply *transcript.Reply) bool { return !reply.IsLost() }

func (c *Conn) expectToOpen(m *Message, succeeded func(*transcript.Reply) bool) *Incident {
	reply, incident := c.Call(m)
	switch {
	case incident != nil:
		return incident
	case !succeeded(reply):
		return c.openFailed(&Incident{Reason: fmt.Sprintf("A further connection could not be opened: %s got %s.", reply.What(), reply), Reply: reply})
	}
	c.owner.Signs.Add(Opened)
	return nil
}

// suggestsLock reports whether a process refused the plainest of requests for a reason of its own, as a second instance may.
func (p *Pending) suggestsLock(reply *transcript.Reply) bool {
	server, request := p.conn.Server, reply.Request.Message
	isPlain := request.Method() == server.ProbeMethod || (spec.MethodNamed(request.Method()).IsList() && !request.Params().Get("cursor").Exists())
	aboutTheRequest := []int{spec.CodeInvalidRequest, spec.CodeMethodNotFound, spec.CodeInvalidParams, spec.CodeMissingCapability}
	return server.Transport == spec.Stdio && isPlain && !p.message.IsCustom && reply.IsError() && !slices.Contains(aboutTheRequest, reply.Code())
}
