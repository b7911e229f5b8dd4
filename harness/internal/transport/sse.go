package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// reopenPause is how long a server gets to notice that an earlier stream was closed.
const reopenPause = 250 * time.Millisecond

// sse is HTTP+SSE, where one GET stream carries all that the server sends, and names the endpoint to post to.
type sse struct{ web }

func (t *sse) Open(ctx context.Context) error {
	if t.NeedsAuth {
		return nil // the refusal of the stream is what there is to judge
	}
	for retry := t.RetryOpen; ; retry = false {
		d, _, err := t.send(ctx, Request{Method: http.MethodGet}, t.Timeout, func(*Delivery) bool { return t.endpoint != "" })
		if err != nil {
			return err
		}
		var head *transcript.Event
		t.Monitor.Do(func() { head, err = d.Head, t.endpointError() })
		// A server with room for one stream may not yet have seen the last one close.
		if !retry || head == nil || head.HTTP.Status/100 == 2 || EndsScenario(head.HTTP) || !sleep(ctx, reopenPause) {
			return err
		}
		t.Monitor.Wait(ctx, t.Monitor.After(t.Timeout), func() bool { return d.End != nil })
		t.Monitor.Do(func() { t.state.Ended = nil })
	}
}

// endpointError says why the stream gave no endpoint to post to, if it did not.
func (t *sse) endpointError() error {
	switch head, end := t.stream.Head, t.stream.End; {
	case t.endpoint != "":
		if _, err := t.resolve(t.endpoint); err != nil {
			return fmt.Errorf("the endpoint %w", err)
		}
		return nil
	case head == nil && end != nil:
		return errors.New(end.Note)
	case head == nil:
		return fmt.Errorf("a GET got no response within %s", t.Timeout)
	case head.HTTP.Status/100 != 2:
		return fmt.Errorf("a GET got HTTP %d", head.HTTP.Status)
	}
	return errors.New("the event stream named no endpoint")
}

// endpointIn reads an endpoint event. After a redirect, it is relative to the URL that served the stream.
func endpointIn(event *transcript.Event) string {
	endpoint, redirects := strings.TrimSpace(string(event.Raw)), event.HTTP.Redirects
	if len(redirects) > 0 && endpoint != "" {
		stream, _ := url.Parse(redirects[len(redirects)-1]) // it was followed
		if rebased, err := stream.Parse(endpoint); err == nil {
			return rebased.String()
		}
	}
	return endpoint
}

func (t *sse) IsSettled(d *Delivery, wantsAnswer, answered bool) bool {
	switch {
	case t.state.Ended != nil, answered && d.Head != nil:
		return true
	case !wantsAnswer:
		return d.End != nil || d.isStream()
	}
	return d.End != nil && (d.Head == nil || d.Head.HTTP.Status/100 != 2)
}

func (t *sse) HasSession(d *Delivery) bool {
	_, settled := t.Sink.Negotiated()
	return (settled && d.URL == "") || t.web.HasSession(d)
}
