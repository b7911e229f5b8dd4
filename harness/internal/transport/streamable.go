package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// listenTimeout is how long the head of the GET stream may take. Some servers hold it back until the first event.
const listenTimeout = 300 * time.Millisecond

// MaxResumptions bounds how often one stream is resumed.
const MaxResumptions = 100

// streamable is Streamable HTTP, where each answer comes in the response to its own POST.
type streamable struct{ web }

func (*streamable) Open(context.Context) error { return nil }

func (t *streamable) IsSettled(d *Delivery, wantsAnswer, answered bool) bool {
	if !wantsAnswer {
		return d.End != nil || d.isStream()
	}
	// An endpoint event in answer to a POST is the sign of an HTTP+SSE server.
	return answered || d.End != nil || (d.Body != nil && d.Body.Flaw == transcript.OtherEvent)
}

func (t *streamable) Listen(ctx context.Context) {
	_, _, _ = t.send(ctx, Request{Method: http.MethodGet, optional: true}, listenTimeout, func(d *Delivery) bool { return d.Head != nil }) // the stream is optional
}

// LongPauseError says that the server wants a stream to be resumed later than the timeout allows.
type LongPauseError struct{ Pause time.Duration }

func (e LongPauseError) Error() string {
	return fmt.Sprintf("The server closed a stream and asked for a pause of %s before it is resumed; raise --timeout.", e.Pause)
}

func (t *streamable) Resume(ctx context.Context, d *Delivery, left time.Duration) (bool, error) {
	var from resumption
	t.Monitor.Do(func() {
		if revision, _ := t.Sink.Negotiated(); !revision.IsStateless() && d.End != nil && !d.End.ByClient && d.End.HTTP.IsStream() {
			from = d.resumption
		}
	})
	pause := from.retry
	switch {
	case from.lastEventID == "":
		return false, nil
	case from.polled:
		// The polls have to last as long as the answer may take.
		pause = max(pause, t.Timeout/MaxResumptions)
	case pause > left:
		return false, LongPauseError{pause}
	}
	if pause > left || !sleep(ctx, pause) {
		return false, nil
	}
	get, err := t.Prepare(Request{Method: http.MethodGet, EditHeader: setting("Last-Event-ID", from.lastEventID), Judges: d.Judges})
	if err == nil {
		t.Monitor.Update(func() {
			d.resumption.polled = true
			t.recordSent(get)
			t.startExchange(get, d)
		})
	}
	return err == nil, nil
}

// resumption is what it takes to pick up a stream that the server closed.
type resumption struct {
	lastEventID string
	retry       time.Duration
	polled      bool
}

func (r *resumption) note(fields *transcript.SSE) {
	if fields.ID != "" {
		r.lastEventID = fields.ID
	}
	// Anything but digits is ignored, as the HTML standard says. A number that is out of range gives the largest.
	if retry, err := strconv.ParseUint(fields.Retry, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		r.retry = time.Duration(retry) * time.Millisecond
	}
}
