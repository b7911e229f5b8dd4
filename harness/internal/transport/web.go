package transport

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	// deleteTimeout bounds the DELETE that ends a session.
	deleteTimeout = 2 * time.Second
	// maxStraySessions bounds the DELETEs for a server that names a new session in every response.
	maxStraySessions = 16
)

// web is what the two HTTP transports have in common: headers, exchanges and sessions.
type web struct {
	*base
	exchanges sync.WaitGroup
	sessions  []string  // the ids that are still to be deleted
	endpoint  string    // where messages go, if an endpoint event has said so
	stream    *Delivery // the GET that carries all that the server sends, on HTTP+SSE
}

func (w *web) Prepare(request Request) (*Delivery, error) {
	x := &transcript.Exchange{Number: w.Target.exchanges.Add(1), Method: request.Method, Optional: request.optional}
	d := &Delivery{Request: request, Sent: transcript.SentFrame(transcript.Event{Raw: request.Frame, HTTP: x}), Finish: func() {}}
	x.Sent = d.Sent[0]
	if w.NeedsAuth {
		d.Judges = slices.Concat(d.Judges, AccessDenials)
	}

	header, reference := http.Header{"User-Agent": {"mcp-conform/" + buildinfo.Version()}}, request.URL
	if reference == "" {
		w.Monitor.Do(func() {
			if w.addProtocolHeaders(header, x); w.Kind == spec.SSE && x.Method == http.MethodPost {
				reference = w.endpoint
			}
		})
	}
	target, err := w.resolve(reference)
	// This is the one way to another origin: a GET without credentials or session.
	if elsewhere := origin.Parse(reference); request.isForDocument() && elsewhere != nil && w.AuthServers.Has(elsewhere) {
		target, err = elsewhere, nil
	}
	if err == nil && !request.Anonymous {
		err = w.addCredentials(header)
	}
	if err != nil {
		return nil, err
	}
	for _, edit := range request.EditHeader {
		edit(header)
	}
	target.User = nil
	x.URL, x.RequestHeader = target.String(), header
	return d, nil
}

func (w *web) Start(deliveries ...*Delivery) {
	for _, d := range deliveries {
		w.recordSent(d)
		w.startExchange(d, d)
	}
}

// startExchange sends a request in the background, under the lock. Its response counts for owner, which differs for a resumption.
func (w *web) startExchange(request, owner *Delivery) {
	if w.ctx.Err() != nil {
		owner.End = &transcript.Event{Kind: transcript.BodyEnd, ByClient: true, Note: "the connection was closed"}
		return
	}
	ctx, cancel := context.WithCancel(w.ctx)
	owner.hangUp, owner.End = cancel, nil
	w.countGet(request.Sent[0].HTTP, 1)
	e := &exchange{
		Target: w.Target, pool: w.poolFor(ctx, request.Socket), request: request.Request, x: request.Sent[0].HTTP, monitor: w.Monitor,
		sink: lockingRecorder{w.Config, func(event *transcript.Event) { w.observe(owner, event) }},
	}
	w.exchanges.Go(func() {
		defer cancel()
		e.run(ctx)
	})
}

// observe keeps what an event says about its delivery and the session.
func (w *web) observe(d *Delivery, event *transcript.Event) {
	switch {
	case event.Retried:
	case event.Kind == transcript.Status:
		d.Head = cmp.Or(d.Head, event)
		w.observeSession(event.HTTP)
	case event.Kind == transcript.BodyEnd:
		w.countGet(event.HTTP, -1)
		if d.End = event; d == w.stream {
			w.state.Ended = event
		}
	default:
		w.observeContent(d, event)
	}
}

func (w *web) countGet(x *transcript.Exchange, change int) {
	if w.Kind == spec.HTTP && x.Method == http.MethodGet {
		w.state.OpenGets += change
	}
}

func (w *web) observeContent(d *Delivery, event *transcript.Event) {
	isCutOff := event.Kind == transcript.Noise && event.SSE != nil && event.SSE.HasData && (event.Flaw == transcript.Unterminated || event.Flaw == transcript.NeverEnded)
	if event.SSE != nil && !isCutOff {
		d.resumption.note(event.SSE)
	}
	switch {
	case event.HTTP != d.Sent[0].HTTP: // it came of a resumption
	case event.SSE == nil, event.Flaw == transcript.NotAMessage, isCutOff:
		d.Body = event
	case event.SSE.Type == "endpoint" && w.endpoint == "":
		w.endpoint, d.Body = endpointIn(event), event
	}
}

func (w *web) observeSession(x *transcript.Exchange) {
	sent, issued := x.RequestHeader.Get(spec.HeaderSession), x.Header.Get(spec.HeaderSession)
	switch isInitialize := x.Sent.Method() == "initialize"; {
	case x.Status/100 != 2, !origin.Same(w.URL, origin.Parse(x.URL)):
	case x.Method == http.MethodDelete:
		w.sessions, w.state.Deleted = slices.DeleteFunc(w.sessions, func(id string) bool { return id == sent }), true
	case issued == "", issued == sent, slices.Contains(w.sessions, issued):
	case isInitialize:
		w.sessions = append(w.sessions, issued)
		if _, settled := w.Sink.Negotiated(); !settled {
			w.state.SessionID = issued
		}
	case sent == "" && len(w.sessions) < maxStraySessions: // some servers open a session for any request that names none
		w.sessions = append(w.sessions, issued)
	}
}

func (w *web) HasSession(d *Delivery) bool {
	return slices.Contains(w.sessions, d.Sent[0].HTTP.RequestHeader.Get(spec.HeaderSession))
}

// send makes a request of the transport's own, and waits until it has ended or ready says so.
func (w *web) send(ctx context.Context, request Request, timeout time.Duration, ready func(*Delivery) bool) (_ *Delivery, inTime bool, err error) {
	d, err := w.Prepare(request)
	if err != nil {
		return nil, false, err
	}
	w.Monitor.Update(func() {
		if w.Start(d); w.Kind == spec.SSE && request.Method == http.MethodGet {
			w.stream = d
		}
	})
	return d, w.Monitor.Wait(ctx, w.Monitor.After(timeout), func() bool { return d.End != nil || ready(d) }), nil
}

func (w *web) Close() {
	var sessions []string
	w.Monitor.Do(func() { sessions = slices.Clone(w.sessions) })
	for _, id := range sessions {
		ctx, cancel := context.WithTimeout(w.ctx, min(deleteTimeout, w.Timeout))
		_, inTime, _ := w.send(ctx, Request{Method: http.MethodDelete, EditHeader: setting(spec.HeaderSession, id), optional: true}, deleteTimeout, (*Delivery).isStream)
		if cancel(); !inTime {
			break
		}
	}
	w.Monitor.Do(w.cancel)
	w.exchanges.Wait()
}

func (d *Delivery) isStream() bool { return d.Head != nil && d.Head.HTTP.IsStream() }

func setting(name, value string) []func(http.Header) {
	return []func(http.Header){func(header http.Header) { header.Set(name, value) }}
}
