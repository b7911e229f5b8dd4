// Package client is one MCP connection: it builds messages, pairs answers, waits for them, and refuses a tool call that
// the user has not allowed. It gives no verdicts. What gets in its way comes back as an [Incident].
package client

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/transport"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Object is a JSON object to send.
type Object = map[string]any

// Dialer opens connections to one server, and holds what they share.
type Dialer struct {
	*transport.Target
	// StartupTimeout bounds the first answer of a process. LaunchTime is how long that took in discovery.
	StartupTimeout, LaunchTime time.Duration
	// NoVerdict is told why the run can have none. Any goroutine may call it.
	NoVerdict func(reason string)

	opened atomic.Int64
	hangs  sync.Map // hang, by the hash of a request
}

// Config describes a connection.
type Config struct {
	Server *transcript.Server
	// Capabilities returns what the client declares in a revision. Nil declares nothing.
	Capabilities func(spec.Revision) Object
	// Answer returns the "result" or "error" member for a request from the server. Nil stands for
	// the default answer, and an empty Object for none.
	Answer func(request *transcript.Event) Object
	// Listens opens the GET stream of Streamable HTTP during the handshake.
	Listens bool
	// Grace says how long a process gets to exit.
	Grace func() transport.Grace
	// Observe is given every event, under the connection's lock.
	Observe func(*Conn, *transcript.Event)
	// Discovering is set while it is not yet known what the server speaks.
	Discovering bool
}

// Owner is whoever uses some connections at present: one try at a scenario, or one probe of discovery.
type Owner struct {
	// LastTry is set where nothing else runs, and there is no further try.
	LastTry bool
	Consent Consent

	Signs  Signs
	denied atomic.Pointer[transcript.Event] // the head of the first response that ends the scenario
}

// Conn is a process, or a client's dealings with a URL. It may pass from one [Owner] to the next.
// Unless a method says otherwise, only its owner's goroutine may call it.
type Conn struct {
	Config
	// Number tells the connection from others in the trace.
	Number int64

	dialer    *Dialer
	ctx       context.Context // of the run
	transport transport.Transport
	responder responder
	lastID    atomic.Int64
	closing   sync.Once
	expired   bool // the server has ended the session
	renewable bool // its handshake was the usual one, which a new session can repeat

	monitor      transport.Monitor // guards the rest
	owner        *Owner
	conversation transcript.Conversation
	events       eventBuffer
	open         map[*transcript.Event]*Pending
	notReusable  bool
	overflow     error
}

// Open launches the process, or opens what HTTP needs. The connection has to be closed even if there is an incident.
func (d *Dialer) Open(ctx context.Context, config Config, owner *Owner) (*Conn, *Incident) {
	c := &Conn{
		Config: config, Number: d.opened.Add(1), dialer: d, ctx: ctx, owner: owner,
		conversation: transcript.NewConversation(config.Server), open: map[*transcript.Event]*Pending{},
		events: eventBuffer{limits: d.Meter.Limits, keepsFirst: config.Discovering},
	}
	c.responder.init(c)
	c.transport = d.Connect(ctx, transport.Config{
		Kind: config.Server.Transport, Monitor: &c.monitor, Sink: sink{c},
		Grace: config.Grace, NeedsAuth: config.Server.NeedsAuth, RetryOpen: !config.Discovering,
	})
	err := c.transport.Open(ctx)
	if err == nil {
		c.responder.start()
		return c, nil
	}
	if ctx.Err() != nil || (!config.Discovering && owner.denied.Load() != nil) {
		return c, c.interruption()
	}
	return c, c.openFailed(&Incident{Reason: "A further connection could not be opened: " + err.Error() + ".", Err: err})
}

// sink keeps the methods that the transport calls out of those of Conn.
type sink struct{ *Conn }

func (s sink) Record(event *transcript.Event) { s.record(event) }

func (s sink) Negotiated() (spec.Revision, bool) {
	return s.conversation.Revision, s.conversation.Handshake != nil
}

// Overflow gives up on the connection, since what follows a dropped message cannot be judged.
func (s sink) Overflow(err error) {
	s.overflow, s.notReusable, s.conversation.Excused = err, true, true
	if isSharedLimit(err) && !s.owner.LastTry {
		s.owner.Signs.Add(OutOfMemory)
	} else {
		s.dialer.NoVerdict(OverLimit(err).Reason)
	}
}

// record is where every event of the connection passes, under the lock.
func (c *Conn) record(event *transcript.Event) {
	event.Time = time.Now()
	c.conversation.Add(event)
	if event.Retried {
		c.Observe(c, event)
		return
	}
	if p := c.open[event.Request]; p != nil && event.IsAnswer() {
		p.answer = event
		delete(c.open, event.Request)
	}
	if event.Kind == transcript.Status && transport.EndsScenario(event.HTTP) {
		c.owner.denied.CompareAndSwap(nil, event)
	}
	c.events.add(event)
	c.Observe(c, event)
	// This hands the event to another goroutine, so it comes after the event's last change.
	if event.Kind == transcript.Received && event.Message.IsRequest() && !event.Revision.IsStateless() && c.overflow == nil {
		c.responder.queue(event)
	}
}

// Locked runs f while no event is recorded.
func (c *Conn) Locked(f func()) { c.monitor.Do(f) }

// Conversation returns the state of the connection. Any goroutine may ask.
func (c *Conn) Conversation() (state transcript.Conversation) {
	c.monitor.Do(func() { state = c.conversation })
	return state
}

// Events returns those since the connection came to its owner, or the latest of them in a flood.
func (c *Conn) Events() (events []*transcript.Event) {
	c.monitor.Do(func() { events = slices.Clone(c.events.events) })
	return events
}

// SessionID returns the id of the Streamable HTTP session, or "".
func (c *Conn) SessionID() (id string) {
	c.monitor.Do(func() { id = c.transport.State().SessionID })
	return id
}

// Stderr returns the end of what a process wrote to its standard error.
func (c *Conn) Stderr() string { return c.transport.Stderr() }

// PassedLimit returns the limit that the server passed on this connection alone, or nil.
func (c *Conn) PassedLimit() (err error) {
	c.monitor.Do(func() {
		if !isSharedLimit(c.overflow) {
			err = c.overflow
		}
	})
	return err
}

// IsReady reports whether a lawful request can be sent and judged.
func (c *Conn) IsReady() (ready bool) {
	c.monitor.Do(func() {
		ready = c.isReusable() && !c.conversation.Excused && (c.conversation.Initialized || c.conversation.Revision.IsStateless())
	})
	return ready
}

func (c *Conn) isReusable() bool {
	state := c.transport.State()
	return !c.notReusable && !state.Deleted && state.Ended == nil
}

// HandTo gives the connection to its next owner, and reports whether it could. One on which the client broke a rule takes acceptsDirty.
func (c *Conn) HandTo(owner *Owner, acceptsDirty bool) (handed bool) {
	c.monitor.Do(func() {
		if handed = c.isReusable() && (acceptsDirty || !c.conversation.Excused); !handed {
			return
		}
		if c.owner, c.events = owner, (eventBuffer{limits: c.events.limits}); c.conversation.Excused {
			owner.Signs.Add(Dirty)
		}
	})
	return handed
}

// CloseInput closes a process's standard input, which asks it to exit. It does nothing over HTTP.
func (c *Conn) CloseInput() {
	c.monitor.Do(func() { c.notReusable = c.notReusable || c.Server.Transport == spec.Stdio })
	c.transport.EndInput()
}

// Close ends the connection, and the process or the server's sessions with it, even after the run was cut short.
func (c *Conn) Close() {
	c.closing.Do(func() {
		c.transport.Close()
		c.responder.stop()
		c.monitor.Update(func() {
			c.notReusable = true
			c.record(&transcript.Event{Kind: transcript.Closed})
		})
	})
}
