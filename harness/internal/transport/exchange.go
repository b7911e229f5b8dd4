package transport

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

var startsLikeEvents = regexp.MustCompile(`\A\s*(event|data|id|retry):`)

// ShortBody is the note on the end of a body that was cut off.
const ShortBody = "the body ended short of its Content-Length"

// exchange is one HTTP request and its response.
type exchange struct {
	*Target
	pool    *http.Transport
	request Request
	x       *transcript.Exchange
	monitor *Monitor
	sink    recorder
	body    []byte // so far, where it is no stream
}

// head is the head of a response, with what it took to get it.
type head struct {
	*http.Response
	redirects     []string
	turnedIntoGET int
	reused        bool
}

func (h head) copyTo(x *transcript.Exchange, request Request) {
	x.Status, x.Header, x.Redirects, x.TurnedIntoGET = h.StatusCode, h.Header, h.redirects, h.turnedIntoGET
	x.Compression, x.Denial = strings.ToLower(h.Header.Get("Content-Encoding")), denialOf(h.Response)
	x.Proto, x.Reused, x.Closes = h.Proto, h.reused, h.Close
	x.Judged = request.judges(x.Denial, x.Status)
	if h.Uncompressed {
		x.Compression = "gzip"
	}
}

// run sends the request, and records the response until it ends, or ctx does. The last event is a BodyEnd.
func (e *exchange) run(ctx context.Context) {
	end := &transcript.Event{Kind: transcript.BodyEnd, HTTP: e.x}
	switch err := e.read(ctx); {
	case err == nil:
	case ctx.Err() != nil:
		end.ByClient, end.Note = true, "the client closed the connection"
	case errors.As(err, &limits.Error{}):
		e.sink.Overflow(err)
		end.ByClient, end.Note = true, err.Error()
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zlib.ErrHeader):
		end.Err, end.Note = err, "the body is not compressed as its Content-Encoding says, as when a proxy unpacks it and keeps the header"
	case errors.Is(err, io.ErrUnexpectedEOF) && e.x.Header.Get("Content-Length") != "":
		end.Err, end.Note = err, ShortBody
	default:
		end.Err, end.Note = err, err.Error()
	}
	e.sink.Record(end)
}

func (e *exchange) read(ctx context.Context) error {
	h, err := e.sendPastThrottling(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = h.Body.Close() }()
	// After a 101, net/http no longer ends the body with the context.
	defer context.AfterFunc(ctx, func() { _ = h.Body.Close() })()
	e.monitor.Do(func() { h.copyTo(e.x, e.request) })
	e.sink.Record(&transcript.Event{Kind: transcript.Status, HTTP: e.x})
	if err := limits.Hold(e.Meter, e.x, headWeight(h.Header)); err != nil {
		return err
	}
	return e.readBody(h.Response)
}

func (e *exchange) readBody(response *http.Response) error {
	body, err := decompressed(response)
	if err != nil {
		return err
	}
	if e.x.IsStream() {
		other, err := readSSE(body, e.Meter, e.recordEvent)
		if err != nil {
			return err
		}
		return e.recordBody(other)
	}
	if _, err := io.CopyBuffer(e, body, make([]byte, 4<<10)); err != nil {
		return err
	}
	if e.x.Method == http.MethodPost && startsLikeEvents.Match(e.body) {
		// Events under another media type are one finding, and no reason to stop.
		_, err = readSSE(bytes.NewReader(e.body), e.Meter, e.recordEvent)
		return err
	}
	return e.recordBody(e.body)
}

// decompressed reads the codings that a user's Accept-Encoding may bring. net/http decodes only what it asked for itself.
func decompressed(response *http.Response) (body io.Reader, err error) {
	switch coding := strings.ToLower(response.Header.Get("Content-Encoding")); {
	case coding == "gzip", coding == "x-gzip":
		body, err = gzip.NewReader(response.Body)
	case coding == "deflate":
		body, err = zlib.NewReader(response.Body)
	case (coding == "br" || coding == "zstd") && strings.Contains(response.Request.Header.Get("Accept-Encoding"), coding):
		return nil, limits.Error{What: "a body in the coding " + coding + " that your Accept-Encoding asks for, and only gzip and deflate are read"}
	default:
		return response.Body, nil
	}
	if errors.Is(err, io.EOF) {
		return http.NoBody, nil
	}
	return body, err
}

func headWeight(header http.Header) int {
	weight := 2 * limits.FrameWeight // for the request
	for name, values := range header {
		for _, value := range values {
			weight += len(name) + len(value) + 100
		}
	}
	return weight
}

func (e *exchange) Write(chunk []byte) (_ int, err error) {
	e.body, err = e.Meter.Append(e.body, chunk, 0)
	return len(chunk), err
}

func (e *exchange) recordBody(body []byte) error {
	if e.body = nil; len(body) == 0 {
		return nil
	}
	events, err := e.Meter.Frame(transcript.Event{HTTP: e.x, Raw: body})
	if err == nil && e.x.Method != http.MethodPost && events[0].Kind == transcript.Received {
		// The refusal of a GET or DELETE often looks like a JSON-RPC error, but answers no message.
		events = events[:1]
		events[0].Kind, events[0].Flaw = transcript.Noise, transcript.NotAMessage
	}
	e.sink.Record(events...)
	return err
}

// recordEvent reads a server-sent event. A whole message counts even if its event was never ended.
func (e *exchange) recordEvent(event sseEvent) error {
	fields := new(event.fields)
	err := limits.Hold(e.Meter, fields, 100+len(fields.Type)+len(fields.ID)+len(fields.Retry))
	template := transcript.Event{Kind: transcript.Noise, HTTP: e.x, SSE: fields, Raw: event.data}
	var events []*transcript.Event
	switch {
	case err != nil:
	case fields.Type == "" || fields.Type == "message":
		events, err = e.Meter.Frame(template)
	default:
		events = []*transcript.Event{new(template)}
		events[0].Flaw = transcript.OtherEvent
	}
	for _, part := range events {
		part.Flaw = cmp.Or(event.flaw, part.Flaw)
	}
	e.sink.Record(events...)
	return err
}
