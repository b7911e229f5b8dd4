package link

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

const (
	maxRedirects = 5
	// Redirected starts the note of an exchange that ended at a redirect which is not followed.
	Redirected = "the server redirects "
	// Undialled starts that of one for which no connection could be made, as package net words it.
	Undialled = "dial "
	// pieceGap keeps the two writes of a request from arriving as one.
	pieceGap = 15 * time.Millisecond
)

var startsLikeEvents = regexp.MustCompile(`\A\s*(event|data|id|retry):`)

// Web performs HTTP exchanges, and never leaves the origin of a request.
type Web struct {
	Transport http.RoundTripper
	Meter     *Meter
	Throttle  *Throttle
}

// Request is the part of an exchange that its events do not show.
type Request struct {
	*transcript.Exchange
	Body []byte
	// InPieces sends the body apart from the headers.
	InPieces bool
	// HasEffects is set for a call that must not run twice.
	HasEffects bool
	// Judges lists the denials that the sender judges itself.
	Judges []transcript.Denial
}

// Head is the head of a response, with what it took to get it.
type Head struct {
	*http.Response
	Redirects     []string
	TurnedIntoGET int
}

// Into completes an exchange with the head.
func (h Head) Into(x *transcript.Exchange, request Request) {
	x.Status, x.Header, x.Redirects, x.TurnedIntoGET = h.StatusCode, h.Header, h.Redirects, h.TurnedIntoGET
	x.Compression, x.Denial = strings.ToLower(h.Header.Get("Content-Encoding")), denialOf(h.Response)
	x.Judged = slices.Contains(request.Judges, x.Denial)
	if h.Uncompressed {
		x.Compression = "gzip"
	}
}

// Do sends the request, again if it is throttled, and records the response until it ends, or ctx does. The last event is a BodyEnd.
func (w Web) Do(ctx context.Context, request Request, sink Sink) {
	err := w.exchange(ctx, request, sink)
	end := &transcript.Event{Kind: transcript.BodyEnd, HTTP: request.Exchange}
	switch {
	case err == nil:
	case ctx.Err() != nil:
		end.ByClient, end.Note = true, "the client closed the connection"
	case errors.As(err, &LimitError{}):
		sink.Overflow(err)
		end.ByClient, end.Note = true, err.Error()
	default:
		end.Note = err.Error()
	}
	sink.Record(end)
}

func (w Web) exchange(ctx context.Context, request Request, sink Sink) error {
	head, err := w.sendPastThrottling(ctx, request, sink)
	if err != nil {
		return err
	}
	defer func() { _ = head.Body.Close() }()
	// After a 101, net/http no longer ends the body with the context.
	defer context.AfterFunc(ctx, func() { _ = head.Body.Close() })()
	x := request.Exchange
	sink.RecordHead(request, head)
	if err := Hold(w.Meter, x, headWeight(head.Header)); err != nil {
		return err
	}
	body, err := decompressed(head.Response)
	if err != nil {
		return err
	}
	out := &responseReader{meter: w.Meter, x: x, sink: sink}
	if x.IsStream() {
		other, err := readSSE(body, w.Meter, out.recordEvent)
		if err != nil {
			return err
		}
		return out.recordBody(other)
	}
	if _, err := io.CopyBuffer(out, body, make([]byte, 4<<10)); err != nil {
		return err
	}
	if x.Method == http.MethodPost && startsLikeEvents.Match(out.body) {
		// Events under another media type are one finding, and no reason to stop.
		_, err = readSSE(bytes.NewReader(out.body), w.Meter, out.recordEvent)
		return err
	}
	return out.recordBody(out.body)
}

func (w Web) sendPastThrottling(ctx context.Context, request Request, sink Sink) (Head, error) {
	for retries := 0; ; retries++ {
		began := time.Now()
		head, err := w.follow(ctx, request)
		if err != nil {
			return head, err
		}
		pause, again := w.Throttle.pauseAfter(request, head.Response, retries)
		if !again {
			return head, nil
		}
		_ = head.Body.Close()
		sink.RecordThrottling(request, head, time.Since(began), pause)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return head, ctx.Err()
		}
	}
}

// decompressed reads the codings that a user's Accept-Encoding may bring. net/http decodes only what it asked for itself.
func decompressed(response *http.Response) (body io.Reader, err error) {
	switch coding := strings.ToLower(response.Header.Get("Content-Encoding")); {
	case coding == "gzip", coding == "x-gzip":
		body, err = gzip.NewReader(response.Body)
	case coding == "deflate":
		body, err = zlib.NewReader(response.Body)
	case (coding == "br" || coding == "zstd") && strings.Contains(response.Request.Header.Get("Accept-Encoding"), coding):
		return nil, LimitError{What: "a body in the coding " + coding + " that your Accept-Encoding asks for, and only gzip and deflate are read"}
	default:
		return response.Body, nil
	}
	if errors.Is(err, io.EOF) {
		return http.NoBody, nil
	}
	return body, err
}

func headWeight(header http.Header) int {
	weight := 2 * frameWeight // for the request
	for name, values := range header {
		for _, value := range values {
			weight += len(name) + len(value) + 100
		}
	}
	return weight
}

// responseReader records the content of a response.
type responseReader struct {
	meter *Meter
	x     *transcript.Exchange
	sink  Sink
	body  []byte
}

func (r *responseReader) Write(chunk []byte) (_ int, err error) {
	r.body, err = r.meter.append(r.body, chunk, 0)
	return len(chunk), err
}

func (r *responseReader) recordBody(body []byte) error {
	if r.body = nil; len(body) == 0 {
		return nil
	}
	events, err := r.meter.frame(transcript.Event{HTTP: r.x, Raw: body})
	if err == nil && r.x.Method != http.MethodPost && events[0].Kind == transcript.Received {
		// The refusal of a GET or DELETE often looks like a JSON-RPC error, but answers no message.
		events = events[:1]
		events[0].Kind, events[0].Flaw = transcript.Noise, transcript.NotAMessage
	}
	r.sink.Record(events...)
	return err
}

// recordEvent reads a server-sent event. A whole message counts even if its event was never ended.
func (r *responseReader) recordEvent(event sseEvent) error {
	fields := new(event.fields)
	err := Hold(r.meter, fields, 100+len(fields.Type)+len(fields.ID)+len(fields.Retry))
	template := transcript.Event{Kind: transcript.Noise, HTTP: r.x, SSE: fields, Raw: event.data}
	var events []*transcript.Event
	switch {
	case err != nil:
	case fields.Type == "" || fields.Type == "message":
		events, err = r.meter.frame(template)
	default:
		events = []*transcript.Event{new(template)}
		events[0].Flaw = transcript.OtherEvent
	}
	for _, e := range events {
		e.Flaw = cmp.Or(event.flaw, e.Flaw)
	}
	r.sink.Record(events...)
	return err
}

// follow goes where a request is redirected within its origin. Like fetch, it turns a POST into a GET on 301, 302 and 303.
func (w Web) follow(ctx context.Context, request Request) (head Head, err error) {
	for target := request.URL; ; {
		outgoing, err := request.to(ctx, target, head.TurnedIntoGET != 0)
		if err != nil {
			return head, err
		}
		if head.Response, err = w.Transport.RoundTrip(outgoing); err != nil {
			return head, err
		}
		next, err := head.Location()
		if head.StatusCode/100 != 3 || err != nil {
			return head, nil
		}
		_ = head.Body.Close()
		switch {
		case !origin.Same(outgoing.URL, next):
			return head, fmt.Errorf(Redirected+"to another origin, %s; give that URL if you mean to judge it", text.Clip(next.Redacted(), 300))
		case len(head.Redirects) == maxRedirects:
			return head, fmt.Errorf(Redirected+"more than %d times, which is mcp-conform's own limit and no rule of the specification", maxRedirects)
		case head.StatusCode == http.StatusSeeOther && outgoing.Method != http.MethodGet,
			head.StatusCode <= http.StatusFound && outgoing.Method == http.MethodPost:
			head.TurnedIntoGET = head.StatusCode
		}
		target = next.String()
		head.Redirects = append(head.Redirects, target)
	}
}

func (r Request) to(ctx context.Context, target string, asGET bool) (*http.Request, error) {
	method, body, header := r.Method, r.Body, r.RequestHeader.Clone()
	if asGET {
		method, body = http.MethodGet, nil
		header.Del("Content-Type")
	}
	outgoing, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	outgoing.Header, outgoing.Host = header, header.Get("Host")
	// With the header alone, net/http would use the connection again unless the server repeats it.
	outgoing.Close = strings.EqualFold(header.Get("Connection"), "close")
	if r.InPieces && !asGET {
		// net/http flushes the headers before a body that it does not know to be in memory.
		outgoing.Body = io.NopCloser(&lateReader{Reader: bytes.NewReader(body), ctx: ctx})
	}
	return outgoing, nil
}

// lateReader holds back its content until a time has come.
type lateReader struct {
	io.Reader
	ctx context.Context
	due time.Time
}

func (r *lateReader) Read(p []byte) (int, error) {
	if r.due.IsZero() {
		r.due = time.Now().Add(pieceGap)
	}
	select {
	case <-time.After(time.Until(r.due)):
		return r.Reader.Read(p)
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	}
}
