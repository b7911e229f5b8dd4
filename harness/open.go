package harness

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/link"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// listenGrace is how long the head of the GET stream may take. Some servers hold it back until the first event.
const listenGrace = 300 * time.Millisecond

// Another opens a further connection as the same client: an [Unopened] one, or else a ready one.
// On stdio it first closes the scenario's others, since some servers cannot run twice at once.
// So it does on HTTP+SSE while connections come one at a time, as they do where tools are called, unless the check is only for URLs.
func (c *Conn) Another(start Start) *Conn { return c.AnotherAs(c.session.client, start) }

// AnotherAs is [Conn.Another] for a different client.
func (c *Conn) AnotherAs(client *Client, start Start) *Conn {
	fitsStdio := c.check.Transports == nil || slices.Contains(c.check.Transports, spec.Stdio)
	if c.Transport() == spec.Stdio || (c.Transport() == spec.SSE && fitsStdio && (c.attempt.engine.isSerial() || c.attempt.scenario.CallsTools)) {
		c.attempt.close(c.attempt.sessions...)
	}
	return c.attempt.open(client, start)
}

// Initialize sends a correct initialize request, as changed by the options. In a stateless revision
// it is that of a client of the newest handshake revision.
func (c *Conn) Initialize(options ...Option) *Reply {
	revision := min(c.server.ask, spec.V20251125)
	if c.Revision().IsStateless() {
		options = append([]Option{WithoutParam("_meta"), WithoutHeader(versionHeader), WithoutHeader("Mcp-Method")}, options...)
	}
	params := Object{"protocolVersion": revision, "capabilities": c.session.client.capabilities(min(c.Revision(), revision)), "clientInfo": clientInfo()}
	return c.Call("initialize", params, options...)
}

// Initialized sends the notification that completes the handshake.
func (c *Conn) Initialized(options ...Option) *Reply {
	return c.Notify("notifications/initialized", nil, options...)
}

// Ready takes an [Unopened] connection through the handshake, if the revision has one. It stops the scenario if that fails.
func (c *Conn) Ready() {
	if c.Revision().IsStateless() {
		// A launch has to prove itself, or a held lock would pass for the scenario's doing.
		if c.Transport() == spec.Stdio {
			c.mustOpen(c.Fence(), BeAnswered())
		}
		return
	}
	c.mustOpen(c.Initialize(), BeAResult())
	if c.session.client != nil && c.Transport() == spec.HTTP {
		// Ahead of the notification, which some servers answer with a request on this stream.
		_, _ = c.session.listen(listenGrace, func(p *Pending) bool { return p.head != nil }) // the stream is optional
	}
	c.Initialized()
	if c.Transport() != spec.HTTP {
		// On one channel, this tells an answer to the notification from an answer to the scenario's first request.
		c.mustOpen(c.Fence(), BeAnswered())
	}
	c.session.renewable = true
}

func (c *Conn) mustOpen(reply *Reply, expected ReplyMatcher) {
	if !expected.accepts(reply) {
		c.attempt.failToOpen(halt{reason: fmt.Sprintf("A further connection could not be opened: %s got %s.", reply.subject(), reply), at: reply})
	}
	c.attempt.opened = true
}

// mayBeLockedOut reports whether a process refused the plainest of requests for a reason of its own, as a second instance may.
func (c *Conn) mayBeLockedOut(reply *Reply, o *outgoing) bool {
	method := reply.Request.Method()
	isPlain := method == c.server.Harmless || (listShapes[method].member != "" && !reply.Request.Message.Params().Get("cursor").Exists())
	aboutTheRequest := []int{-32600, -32601, -32602, -32021}
	return c.Transport() == spec.Stdio && isPlain && !o.changed && reply.IsError() && !slices.Contains(aboutTheRequest, reply.Code())
}

func (a *attempt) failToOpen(h halt) {
	h.cause, a.unopened, a.shaky = reports.Unresponsive, true, true
	a.stop(h)
}

func (a *attempt) open(client *Client, start Start) *Conn {
	a.stopIfCutShort()
	s := a.engine.newSession(a, client)
	a.sessions = append(a.sessions, s)
	a.launched++
	var err error
	switch target := a.engine.target; s.transport {
	case spec.Stdio:
		command := link.Command{Args: target.Command, Env: target.Env, Dir: target.Dir}
		var process *link.Process
		process, err = link.Launch(command, a.engine.meter, s)
		s.locked(func() { s.process = process })
	case spec.SSE:
		err = s.openSSE(a.engine.options.Timeout)
	case spec.HTTP:
	}
	if err != nil {
		if a.stopIfCutShort(); a.run != nil {
			a.stopIfDenied()
		}
		a.failToOpen(halt{reason: "A further connection could not be opened: " + err.Error() + ".", err: err})
	}
	s.workers.Go(s.answerRequests)
	c := a.conn(s)
	if start != Unopened {
		c.Ready()
		s.ready = true
	}
	return c
}

func (a *attempt) conn(s *session) *Conn {
	return &Conn{Judge: Judge{check: a.scenario, scope: a}, view: view{a.server, s}, attempt: a}
}

func newWeb(target Target, meter *link.Meter, timeout time.Duration) (link.Web, func()) {
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     target.TLS.Clone(),
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		// Headers and body leave in one write, since some servers fail on two.
		WriteBufferSize:        32 << 10,
		MaxResponseHeaderBytes: 1 << 20,
	}
	return link.Web{Transport: transport, Meter: meter, Throttle: &link.Throttle{MaxPause: timeout}}, transport.CloseIdleConnections
}
