package harness

import (
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Watch is a watcher's view of one connection. Its verdicts on excused events are dropped.
type Watch struct {
	Judge
	view
	watchers *judge.Watchers
}

// HasHandshake reports whether initialize has succeeded on this connection.
func (w *Watch) HasHandshake() bool { return w.watchers.Handshake != nil }

// IsPartial reports whether the connection holds only some of what its client has sent.
// Where HTTP has no sessions, a recording cannot tell which requests belong together.
func (w *Watch) IsPartial() bool { return w.watchers.Partial }

// Timeout is how long the client waits for an answer.
func (w *Watch) Timeout() time.Duration { return w.watchers.Plan.Timeout }

// EachEvent makes a watcher that keeps no state.
func EachEvent(see func(*Watch, *transcript.Event)) func(*Watch) func(*transcript.Event) {
	return func(w *Watch) func(*transcript.Event) {
		return func(e *transcript.Event) { see(w, e) }
	}
}

// EachMessage is [EachEvent] for the server's messages alone.
func EachMessage(see func(*Watch, *transcript.Event)) func(*Watch) func(*transcript.Event) {
	return EachEvent(func(w *Watch, e *transcript.Event) {
		if e.Kind == transcript.Received {
			see(w, e)
		}
	})
}

// watchFunc adapts a watcher to the judge. It returns nil for nil.
func watchFunc(watch func(*Watch) func(*transcript.Event), first *Check) func(*judge.Watchers) func(*transcript.Event) {
	if watch == nil {
		return nil
	}
	return func(w *judge.Watchers) func(*transcript.Event) {
		v := view{w.Plan.Server, func() *transcript.Handshake { return w.Handshake }, &w.Plan.Common}
		return watch(&Watch{Judge{id: first.ID, sink: w.Give}, v, w})
	}
}

// view is what scenarios and watchers can ask about their connection.
type view struct {
	server    *transcript.Server
	handshake func() *transcript.Handshake
	common    *sync.Map
}

// Server returns what discovery found out.
func (v view) Server() *transcript.Server { return v.server }

// Revision returns the revision being judged.
func (v view) Revision() spec.Revision { return v.server.Revision }

// Transport returns the transport in use.
func (v view) Transport() spec.Transport { return v.server.Transport }

// Declares reports whether the server declared a capability, such as "tools.listChanged", on this connection.
func (v view) Declares(capability string) bool { return v.server.DeclaresIn(v.handshake(), capability) }

// ClientCapabilities returns what the client had declared when an event happened: in its
// initialize request or, in a stateless revision, in the request that the event belongs to.
func (v view) ClientCapabilities(event *transcript.Event) transcript.Value {
	if handshake := v.handshake(); handshake != nil {
		return handshake.Client
	}
	if event.Request == nil {
		return transcript.Value{}
	}
	return event.Request.Message.Params().Get("_meta", spec.MetaCapabilities)
}
