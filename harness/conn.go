package harness

import (
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Conn is a scenario's connection. It adds the handshake, _meta and headers that the revision and
// transport call for, and options leave out or spoil any of them. Use it from the scenario's goroutine only.
type Conn struct {
	Judge
	view
	attempt *attempt
}

// view is what scenarios and watchers can ask about their connection.
type view struct {
	server  *Server
	session *session
}

// Server returns what discovery found out.
func (v view) Server() *Server { return v.server }

// Revision returns the revision being judged.
func (v view) Revision() spec.Revision { return v.server.Revision }

// Transport returns the transport in use.
func (v view) Transport() spec.Transport { return v.server.Transport }

// Options returns the run's options, with their defaults filled in.
func (v view) Options() Options { return v.session.engine.options }

// Declares reports whether the server declared a capability, such as "tools.listChanged", on this connection.
func (v view) Declares(capability string) bool {
	if agreed := v.session.agreed.Load(); agreed != nil {
		return declares(agreed.server, capability)
	}
	return v.server.Declares(capability)
}

// ClientCapabilities returns what the client had declared when an event happened: in its
// initialize request or, in a stateless revision, in the request that the event belongs to.
func (v view) ClientCapabilities(event *transcript.Event) transcript.Value {
	if agreed := v.session.agreed.Load(); agreed != nil {
		return agreed.client
	}
	if event.Request == nil {
		return transcript.Value{}
	}
	return event.Request.Message.Params().Get("_meta", MetaCapabilities)
}

// Call sends a request and waits for its reply.
func (c *Conn) Call(method string, params Object, options ...Option) *Reply {
	return c.Send(method, params, options...).Await()
}

// Send sends a request without waiting.
func (c *Conn) Send(method string, params Object, options ...Option) *Pending {
	return c.send(c.session.request(method, params, options...))
}

// Notify sends a notification. Over HTTP it waits for the status.
func (c *Conn) Notify(method string, params Object, options ...Option) *Reply {
	return c.send(c.session.notification(method, params, options...)).Await()
}

// Respond answers a request from the server with a "result" or "error" member.
func (c *Conn) Respond(request *transcript.Event, members Object, options ...Option) *Reply {
	return c.send(c.session.response(request, members, options...)).Await()
}

// HTTP sends a request without a body, such as GET or DELETE. Await returns as soon as a stream opens.
func (c *Conn) HTTP(method string, options ...Option) *Pending {
	if c.Transport() == spec.Stdio {
		panic("Conn.HTTP was called on stdio; the check needs Transports")
	}
	return c.send(c.session.bare(method, options...))
}

// Frame returns the request that [Conn.Send] would send, with a fresh id, for [Conn.Write].
func (c *Conn) Frame(method string, params Object, options ...Option) []byte {
	return c.session.request(method, params, options...).frame()
}

// Write sends bytes as one line or one POST. It returns a Pending for each message of a batch, and else just one.
func (c *Conn) Write(raw []byte, options ...Option) []*Pending {
	all, finish := c.WriteBehind(nil, raw, len(raw), options...)
	finish()
	return all
}

// WriteBehind is [Conn.Write] with control over stdio's writes: the lines ahead and the first split bytes
// of raw go out in one write, and the rest when finish is called. The Pendings of the lines ahead come first.
// Over HTTP each is a POST of its own, sent at once.
func (c *Conn) WriteBehind(ahead [][]byte, raw []byte, split int, options ...Option) (all []*Pending, finish func()) {
	var frames []*outgoing
	for _, frame := range append(slices.Clip(ahead), raw) {
		o := (&outgoing{raw: frame, httpMethod: http.MethodPost}).with(options)
		o.changed = true
		c.admit(o)
		frames = append(frames, o)
	}
	var lines []byte
	for _, o := range frames {
		sent, err := c.session.sendFrame(o)
		all = append(all, c.adopt(err, sent...)...)
		lines = append(append(lines, o.raw...), '\n')
	}
	process := c.session.process
	if process == nil {
		return all, func() {}
	}
	if split >= len(raw) {
		process.Write(lines)
		return all, func() {}
	}
	return all, process.WriteSplit(lines, len(lines)-1-len(raw)+split)
}

// Fence sends a harmless request and waits for its reply. That shows the server to be alive, and
// most often that it has dealt with everything before.
func (c *Conn) Fence(options ...Option) *Reply { return c.Call(c.server.Harmless, nil, options...) }

func (c *Conn) send(o *outgoing) *Pending {
	c.admit(o)
	p, err := c.session.send(o)
	return c.adopt(err, p)[0]
}

func (c *Conn) adopt(err error, all ...*Pending) []*Pending {
	if err != nil {
		c.attempt.stop(halt{cause: reports.Blocked, reason: "Not sent: " + err.Error() + ".", err: err})
	}
	for _, p := range all {
		p.conn = c
	}
	// Only what is unanswered has to be hung up on, and an answer may be large.
	c.attempt.sent = append(slices.DeleteFunc(c.attempt.sent, func(p *Pending) bool { return p.reply != nil && p.reply.Answer != nil }), all...)
	return all
}

// Events returns the events of this connection since the scenario began, or the latest of them in a flood.
func (c *Conn) Events() (events []*transcript.Event) {
	c.session.locked(func() { events = slices.Clone(c.session.window.events) })
	return events
}

// Await returns the first of [Conn.Events] that matches, waiting for one up to the run's timeout. It returns nil if none came.
// match sees each event once, and must not use the connection.
func (c *Conn) Await(match func(*transcript.Event) bool) *transcript.Event {
	return c.AwaitWithin(c.Options().Timeout, match)
}

// AwaitWithin is [Conn.Await] with its own timeout.
func (c *Conn) AwaitWithin(patience time.Duration, match func(*transcript.Event) bool) (found *transcript.Event) {
	s, seen := c.session, 0
	var overflow error
	missed := false
	c.attempt.waitUntil(s, s.deadlineIn(patience), func() bool {
		missed = missed || (seen < s.window.dropped && s.window.seen() > windowEvents)
		for seen = max(seen, s.window.dropped); seen-s.window.dropped < len(s.window.events); seen++ {
			if event := s.window.events[seen-s.window.dropped]; match(event) {
				found = event
				return true
			}
		}
		overflow = s.overflow
		return s.ended != nil || overflow != nil
	})
	if overflow != nil {
		c.attempt.stop(overLimit(overflow))
	}
	c.attempt.shaky = c.attempt.shaky || found == nil
	if missed && found == nil {
		c.attempt.stop(overLimit(link.LimitError{What: "more messages than a scenario can look back on"}))
	}
	return found
}

// SessionID returns the id of the Streamable HTTP session, or "".
func (c *Conn) SessionID() (id string) {
	c.session.locked(func() { id = c.session.web.sessionID })
	return id
}

// CloseInput closes the server's stdin, which asks it to exit. It does nothing over HTTP.
func (c *Conn) CloseInput() {
	if c.session.process != nil {
		c.session.locked(func() { c.session.unfit = true })
		c.session.process.EndInput()
	}
}

// Close ends the connection. Closing is otherwise done when the scenario ends.
func (c *Conn) Close() { c.attempt.close(c.session) }

// Observe is [Conn.AwaitWithin] for something that need not come: if it does not, the scenario is not tried again.
func (c *Conn) Observe(patience time.Duration, match func(*transcript.Event) bool) *transcript.Event {
	defer func(shaky bool) { c.attempt.shaky = shaky }(c.attempt.shaky)
	return c.AwaitWithin(patience, match)
}
