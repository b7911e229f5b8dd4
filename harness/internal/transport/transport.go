// Package transport carries frames to and from a server over stdio, Streamable HTTP or HTTP+SSE, and records what happens as events.
// It deals with credentials, throttling and the limits on messages. Of JSON-RPC it knows only what HTTP headers mirror.
package transport

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Transport is one client's way to a server. A method that says "under the lock" is called with the [Monitor] locked.
type Transport interface {
	// Open launches the process, or opens the stream of HTTP+SSE.
	Open(ctx context.Context) error
	// Prepare turns a request into its Sent events. It fails for a URL on another origin, or where no credentials can be had.
	Prepare(Request) (*Delivery, error)
	// Start records the Sent events and sends the frames, under the lock. On stdio they go out in one write.
	Start(...*Delivery)
	// IsSettled reports, under the lock, whether nothing more is to be waited for on one of a delivery's messages.
	IsSettled(d *Delivery, wantsAnswer, answered bool) bool
	// Resume picks up a stream that the server closed before its answer, if that is possible in the time left.
	Resume(ctx context.Context, d *Delivery, left time.Duration) (bool, error)
	// TimedOut tells of a wait that ended without its answer, so that a half-written message is recorded.
	TimedOut(waited time.Duration)
	// Listen opens the optional GET stream of Streamable HTTP.
	Listen(ctx context.Context)
	// AwaitRoom waits until the server has read most of what was sent.
	AwaitRoom(ctx context.Context)
	// HasSession reports, under the lock, whether a delivery went to a session that the client believes to be open.
	HasSession(*Delivery) bool
	// State describes the connection, under the lock.
	State() State
	// Stderr returns the end of what a process wrote to its standard error.
	Stderr() string
	// EndInput closes a process's standard input.
	EndInput()
	// Close ends the process, or the server's sessions. No event follows it.
	Close()
}

// State is what a transport knows of its connection.
type State struct {
	// Ended is the exit of the process or the end of the HTTP+SSE stream, once that has come.
	Ended *transcript.Event
	// SessionID is that of Streamable HTTP, and Deleted is set once a DELETE has succeeded.
	SessionID string
	Deleted   bool
	// OpenGets counts the GET requests of Streamable HTTP whose responses have not ended.
	OpenGets int
}

// Sink is the connection that a transport serves. Its methods are called under the lock, and reading waits for them.
type Sink interface {
	Record(*transcript.Event)
	// Overflow reports a [limits.Error], after which the rest of that output is dropped.
	Overflow(error)
	// Negotiated returns the connection's revision, and whether a handshake has settled it.
	Negotiated() (spec.Revision, bool)
}

// Request is something to send.
type Request struct {
	// Frame is empty for an HTTP request without a body.
	Frame []byte
	// HoldBack is how many of the frame's last bytes wait for [Delivery.Finish], on stdio.
	HoldBack int

	Method     string // of HTTP
	URL        string // on the target's origin, if it is not the endpoint
	EditHeader []func(http.Header)
	Anonymous  bool                // leave out the user's credentials
	InPieces   bool                // send the body apart from the headers
	Chunked    bool                // send the body in chunks, without a Content-Length
	SpellName  func(string) string // respells the name of each header
	Socket     Socket
	HasEffects bool                // it calls a tool that must not run twice
	Judges     []transcript.Denial // that the sender judges itself
	optional   bool
}

// Delivery is a request on its way, and what HTTP has brought of it. The lock guards it.
type Delivery struct {
	Request
	// Sent holds an event for each message of the frame, or else one.
	Sent []*transcript.Event
	// Head, Body and End are the events of the HTTP response so far. Body is one that is no message on a stream.
	Head, Body, End *transcript.Event
	// Finish sends what was held back.
	Finish func()

	hangUp     context.CancelFunc
	resumption resumption
}

// HangUp closes the HTTP response, under the lock. It does nothing on stdio.
func (d *Delivery) HangUp() {
	if d.hangUp != nil {
		d.hangUp()
	}
}

// Config sets up one connection.
type Config struct {
	Kind    spec.Transport
	Monitor *Monitor
	Sink    Sink
	// Grace is asked at each step of stopping a process, since the server may meanwhile turn out to hold a lock.
	Grace func() Grace
	// NeedsAuth says that the server refuses the user, so that its refusals are what there is to judge.
	NeedsAuth bool
	// RetryOpen tries a refused HTTP+SSE stream once more.
	RetryOpen bool
}

// Connect returns a transport that is still to be opened. Requests get the values of ctx, and outlive it until Close.
func (t *Target) Connect(ctx context.Context, config Config) Transport {
	b := &base{Target: t, Config: config}
	b.ctx, b.cancel = context.WithCancel(context.WithoutCancel(ctx))
	b.own = sync.OnceValue(func() *http.Transport { return t.poolUntil(b.ctx) })
	switch config.Kind {
	case spec.HTTP:
		return &streamable{web{base: b}}
	case spec.SSE:
		return &sse{web: web{base: b}}
	default:
		return &stdio{base: b}
	}
}

// base is what the transports have in common. It does nothing where a method concerns only some of them.
type base struct {
	*Target
	Config
	ctx    context.Context
	cancel context.CancelFunc
	state  State
	own    func() *http.Transport // the pool of [OwnSocket]
}

func (b *base) State() State                                                 { return b.state }
func (*base) Resume(context.Context, *Delivery, time.Duration) (bool, error) { return false, nil }
func (*base) TimedOut(time.Duration)                                         {}
func (*base) Listen(context.Context)                                         {}
func (*base) AwaitRoom(context.Context)                                      {}
func (*base) HasSession(*Delivery) bool                                      { return false }
func (*base) Stderr() string                                                 { return "" }
func (*base) EndInput()                                                      {}

// recorder takes the events of a reader, from any goroutine.
type recorder interface {
	Record(events ...*transcript.Event)
	Overflow(err error)
}

// lockingRecorder passes events to the sink, and first to observe.
type lockingRecorder struct {
	Config
	observe func(*transcript.Event)
}

func (r lockingRecorder) Record(events ...*transcript.Event) {
	r.Monitor.Update(func() {
		for _, event := range events {
			r.observe(event)
			r.Sink.Record(event)
		}
	})
}

func (r lockingRecorder) Overflow(err error) { r.Monitor.Update(func() { r.Sink.Overflow(err) }) }

func (b *base) recordSent(d *Delivery) {
	for _, event := range d.Sent {
		b.Sink.Record(event)
	}
	// What is sent may repeat a cursor or an id, of any size. It is held as bytes and as values.
	if err := limits.Hold(b.Meter, d.Sent[0], cap(d.Frame)+len(d.Frame)); err != nil {
		b.Sink.Overflow(err)
	}
}
