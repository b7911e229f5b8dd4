package http

import (
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/origin"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var sseChecks = []*harness.Check{sseEndpointEvent, sseNotAdopted}

var sseEndpointEvent = &harness.Check{
	ID:         "sse/endpoint-event",
	Level:      spec.Must,
	Transports: spec.On(spec.SSE),
	Section:    "basic/transports#http-with-sse",
	Also:       []spec.Section{"basic/transports#backwards-compatibility"},
	Rule:       "A GET opens an event stream, on which an endpoint event names the URI that takes the client's POSTs.",
	Passes:     "The event comes, and a POST to its URI finds an endpoint. The URI may be relative.",
	Fix:        "Send and flush the endpoint event as soon as the stream opens. Behind a proxy, turn its buffering off, and put any prefix into the path.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var head, endpoint *transcript.Event
		var judged bool
		return func(e *transcript.Event) {
			switch {
			case judged:
			case head == nil:
				if e.Kind == transcript.Status && isStandalone(e.HTTP) {
					head = e
				} else if sseNeverOpened(w, e) {
					w.Fail(e.HTTP.Sent, "No endpoint event came within %s, nor even the head of the stream.", w.Timeout())
				}
			case endpoint != nil:
				if judged = e.Kind == transcript.Status && e.HTTP.Method == http.MethodPost; judged {
					missed := e.HTTP.Status == http.StatusNotFound || e.HTTP.Status == http.StatusMethodNotAllowed
					w.That(!missed, e, "The endpoint event names %q, but a POST to it got HTTP %d.", endpoint.Raw, e.HTTP.Status)
				}
			case e.HTTP != head.HTTP:
			case e.SSE != nil && e.SSE.Type == "endpoint":
				endpoint, judged = e, !sseMayPostTo(w, e)
			case e.Kind == transcript.BodyEnd && !e.ByClient:
				w.Fail(head, "The event stream ended without an endpoint event.")
			case e.Kind == transcript.BodyEnd && e.Time.Sub(head.HTTP.Sent.Time) >= w.Timeout():
				w.Fail(head, "No endpoint event came on the stream within %s.", w.Timeout())
			}
		}
	},
}

// sseNeverOpened reports whether an event ends the wait for a server's very first stream, whose head was never flushed.
func sseNeverOpened(w *harness.Watch, e *transcript.Event) bool {
	return w.Server().FirstReply == nil && e.Kind == transcript.BodyEnd && e.ByClient && e.HTTP.Method == http.MethodGet &&
		e.HTTP.Status == 0 && e.Time.Sub(e.HTTP.Sent.Time) >= w.Timeout()
}

// sseMayPostTo judges what keeps an endpoint from being tried.
func sseMayPostTo(w *harness.Watch, endpoint *transcript.Event) bool {
	reference := strings.TrimSpace(string(endpoint.Raw))
	target, err := w.Server().URL.Parse(reference)
	switch {
	case endpoint.Flaw == transcript.Unterminated, endpoint.Flaw == transcript.NeverEnded:
		w.Fail(endpoint, "No blank line ended the endpoint event.")
	case err != nil || reference == "" || (target.Scheme != "http" && target.Scheme != "https"):
		w.Fail(endpoint, "The data of the endpoint event, %q, is not an HTTP URI.", reference)
	case !origin.Same(w.Server().URL, target):
		w.Untested(reports.Blocked, "The endpoint lies on another origin, %s://%s, which is not contacted.", target.Scheme, target.Host)
	default:
		return true
	}
	return false
}

var sseNotAdopted = &harness.Check{
	ID:         "sse/not-adopted",
	Level:      spec.Should,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPPage + "#httpsse-transport-2024-11-05",
	Rule:       "A new server does not take up HTTP+SSE, and an existing one moves to Streamable HTTP.",
	Unchecked:  "A client cannot tell how old a server is, and a server may keep HTTP+SSE beside Streamable HTTP for older clients.",
}
