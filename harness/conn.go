package harness

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Conn is a scenario's connection. It adds the handshake, _meta and headers that the revision and
// transport call for, and options leave out or change any of them. Use it from the scenario's goroutine only.
type Conn struct {
	Judge
	view
	try  *try
	conn *connection // another one, once the session was renewed
	// recorded is all that a check of [Ledger.GiveLists] gets of a trace. There is no try then, and no connection.
	recorded *Listing
}

func (t *try) conn(conn *connection) *Conn {
	c := &Conn{Judge: Judge{sink: t.give}, try: t, conn: conn}
	c.view = view{conn.Server, func() *transcript.Handshake { return c.conn.Conversation().Handshake }, &t.run.plan.Common}
	if len(t.scenario.Requirements) > 0 {
		c.id = t.scenario.Requirements[0].ID
	}
	return c
}

// Options returns the run's options, with their defaults filled in.
func (c *Conn) Options() Options { return c.try.run.options }

// Wants reports whether a requirement applies to the server, and the user wants its result.
func (c *Conn) Wants(check *Check) bool {
	r := c.try.run.ledger.ledger.Requirement(check.ID)
	return r != nil && c.try.run.plan.Wants(r)
}

// NoVerdict says that the server is too broken for a pass to mean anything, though it breaks no rule. The sentence says how to go on.
// It has no effect unless the scenario's requirements are selected.
func (c *Conn) NoVerdict(format string, args ...any) {
	c.try.noVerdict = text.Printable(fmt.Sprintf(format, args...))
}

// CannotCarryOut leaves the run without a verdict, since something that the user asked for could not be done.
func (c *Conn) CannotCarryOut(format string, args ...any) {
	c.try.run.noVerdict(text.Printable(fmt.Sprintf(format, args...)))
}

// Stop ends the scenario. What it has not judged is untested, for this reason.
func (c *Conn) Stop(cause reports.Cause, format string, args ...any) {
	c.try.abortOn(&client.Incident{Cause: cause, Reason: fmt.Sprintf(format, args...)})
}

// Excuse keeps a request that went unanswered from counting against the server.
func (c *Conn) Excuse(reply *transcript.Reply) { c.try.withdraw(reply) }

// TimeLeft is how long it is until the run's deadline.
func (c *Conn) TimeLeft() time.Duration {
	deadline, _ := c.try.run.ctx.Deadline() // every run has one
	return time.Until(deadline)
}

// Remembered returns the run's one value of a type, which outlives connections and revisions.
// It is for scenarios that call tools, which never run at the same time.
func Remembered[T any](c *Conn) *T {
	value, _ := c.try.run.remembered.LoadOrStore(reflect.TypeFor[T](), new(T))
	return value.(*T)
}

// Call sends a request and waits for its reply.
func (c *Conn) Call(method string, params Object, options ...Option) *transcript.Reply {
	return c.Send(method, params, options...).Await()
}

// Send sends a request without waiting.
func (c *Conn) Send(method string, params Object, options ...Option) *Pending {
	if name, _ := params["name"].(string); method == "tools/call" && c.try.scenario.CallsTools && !c.try.scenario.byUser && c.CallsLeft(name) == 0 {
		c.Stop(reports.NotAllowed, "The tool %q has had as many calls as --max-calls allows.", name)
	}
	return c.send(with(c.conn.Request(method, params), options))[0]
}

// Probe sends a request that has no side effects, and waits for its reply. That shows the server to be alive, and
// most often that it has dealt with everything before.
func (c *Conn) Probe(options ...Option) *transcript.Reply { return c.SendProbe(options...).Await() }

// SendProbe is [Conn.Probe] without the wait.
func (c *Conn) SendProbe(options ...Option) *Pending {
	return c.Send(c.server.ProbeMethod, nil, options...)
}

// Notify sends a notification. Over HTTP it waits for the status.
func (c *Conn) Notify(method string, params Object, options ...Option) *transcript.Reply {
	return c.send(with(client.Notification(method, params), options))[0].Await()
}

// Respond answers a request from the server with a "result" or "error" member.
func (c *Conn) Respond(request *transcript.Event, members Object, options ...Option) *transcript.Reply {
	return c.send(with(client.Response(request, members), options))[0].Await()
}

// Initialize sends a correct initialize request, as changed by the options. In a stateless revision
// it is that of a client of the newest handshake revision.
func (c *Conn) Initialize(options ...Option) *transcript.Reply {
	return c.send(with(c.conn.Initialize(), options))[0].Await()
}

// Initialized sends the notification that completes the handshake.
func (c *Conn) Initialized(options ...Option) *transcript.Reply {
	return c.send(with(client.Initialized(), options))[0].Await()
}

// Ready takes an [Unopened] connection through the handshake, if the revision has one. It stops the scenario if that fails.
func (c *Conn) Ready() { c.try.abortOn(c.conn.Handshake()) }

// HTTP sends a request without a body, such as GET or DELETE. Await returns as soon as a stream opens.
func (c *Conn) HTTP(method string, options ...Option) *Pending {
	if c.Transport() == spec.Stdio {
		panic("Conn.HTTP was called on stdio; the check needs Transports")
	}
	return c.send(with(&client.Message{Request: transport.Request{Method: method}}, options))[0]
}

// Frame returns the request that [Conn.Send] would send, with a fresh id, for [Conn.Write].
func (c *Conn) Frame(method string, params Object, options ...Option) []byte {
	return with(c.conn.Request(method, params), options).Encode()
}

// Write sends bytes as one line or one POST. It returns a Pending for each message of a batch, and else just one.
func (c *Conn) Write(raw []byte, options ...Option) []*Pending {
	return c.send(with(client.Raw(raw), options))
}

// WriteTogether sends frames in one write on stdio, but for the last holdBack bytes, which follow when finish is called.
// Over HTTP each is a POST of its own, sent at once.
func (c *Conn) WriteTogether(frames [][]byte, holdBack int) (sent []*Pending, finish func()) {
	messages := make([]*client.Message, len(frames))
	for i, frame := range frames {
		messages[i] = client.Raw(frame)
	}
	messages[len(messages)-1].HoldBack = holdBack
	sent = c.send(messages...)
	return sent, sent[len(sent)-1].pending.Finish
}

func (c *Conn) send(messages ...*client.Message) (all []*Pending) {
	t := c.try
	if !t.owner.Consent.IsSettled() {
		for _, m := range messages {
			_ = c.MayWrite(m.Encode()) // this lists the tools if a call needs that, and Send gives the refusal
		}
	}
	sent, incident := c.conn.Send(messages...)
	t.abortOn(incident)
	for _, p := range sent {
		all = append(all, &Pending{Request: p.Request, conn: c, pending: p})
	}
	// Only what is unanswered has to be hung up on, and an answer may be large.
	t.sent = append(slices.DeleteFunc(t.sent, func(p *Pending) bool { return p.reply != nil && p.reply.Answer != nil }), all...)
	return all
}

// MayCall says why the user's consent does not cover a call of the name, listed or not, or returns nil.
// Sending such a call stops the scenario, so a check asks first where it has more to do. MayCall may list the tools.
func (c *Conn) MayCall(name string) error { return c.try.owner.Consent.CheckCall(name, c.listTools) }

// MayWrite is [Conn.MayCall] for each call in a frame.
func (c *Conn) MayWrite(frame []byte) error {
	_, err := c.try.owner.Consent.CheckFrame(frame, c.listTools)
	return err
}

func (c *Conn) listTools() {
	switch {
	case !c.Revision().IsStateless() && c.handshake() == nil:
	case c.Declares("tools"):
		c.TryList("tools/list")
	default:
		c.ListAfresh("tools/list", Breaking("it uses a capability that was not declared"))
	}
}

// Another opens a further connection as the same client: an [Unopened] one, or else a ready one.
// On stdio it first closes the scenario's others, since some servers cannot run twice at once.
// So it does on HTTP+SSE while connections come one at a time, as they do where tools are called, unless the check is only for URLs.
func (c *Conn) Another(start Start) *Conn { return c.AnotherAs(c.conn.client, start) }

// AnotherAs is [Conn.Another] for a different client.
func (c *Conn) AnotherAs(as *Client, start Start) *Conn {
	t := c.try
	fitsStdio := t.scenario.Transports == nil || slices.Contains(t.scenario.Transports, spec.Stdio)
	if c.Transport() == spec.Stdio || (c.Transport() == spec.SSE && fitsStdio && (t.run.pool.IsSerial() || t.scenario.CallsTools)) {
		closeAll(t.connections)
	}
	return t.open(as, start)
}

// IsSerial reports whether connections come one at a time: the server cannot take two, or the user has asked for that.
func (c *Conn) IsSerial() bool { return c.try.run.pool.IsSerial() }

// SessionID returns the id of the Streamable HTTP session, or "".
func (c *Conn) SessionID() string { return c.conn.SessionID() }

// CloseInput closes the server's stdin, which asks it to exit. It does nothing over HTTP.
func (c *Conn) CloseInput() { c.conn.CloseInput() }

// Close ends the connection. Closing is otherwise done when the scenario ends.
func (c *Conn) Close() { c.conn.Close() }
