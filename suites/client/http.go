package client

import (
	"mime"
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var httpChecks = []*harness.Check{acceptHeader, contentType, versionHeader, sessionHeader, sessionRenewed}

var sessionRevisions = spec.Between(spec.V20250326, spec.V20251125)

// opensExchange reports whether an event is the first of an HTTP request.
func opensExchange(e *transcript.Event) bool { return e.HTTP != nil && e.HTTP.Sent == e }

var acceptHeader = &harness.Check{
	ID:         "client/accept-header",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20250326),
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports#sending-messages-to-the-server",
	Also:       []spec.Section{"basic/transports#listening-for-messages-from-the-server", "basic/transports/streamable-http#sending-messages"},
	Rule:       "The Accept header of a POST lists application/json and text/event-stream, and that of a GET lists text/event-stream.",
	Passes:     "The types are named, in any order and with any parameters. A wildcard lists neither.",
	Fix:        "Send Accept: application/json, text/event-stream.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if !opensExchange(e) {
			return
		}
		x := e.HTTP
		accept := strings.Join(x.RequestHeader.Values("Accept"), ", ")
		lists := func(mediaType string) bool {
			for item := range strings.SplitSeq(accept, ",") {
				if name, _, _ := strings.Cut(item, ";"); strings.EqualFold(strings.TrimSpace(name), mediaType) {
					return true
				}
			}
			return false
		}
		switch {
		case x.Method == http.MethodPost && isMessage(e):
			w.About(x.Method).That(lists("application/json") && lists("text/event-stream"), e, "The client's POST has the Accept header %q.", accept)
		case x.Method == http.MethodGet && !e.Revision.IsStateless():
			w.About(x.Method).That(lists("text/event-stream"), e, "The client's GET has the Accept header %q.", accept)
		}
	}),
}

var contentType = &harness.Check{
	ID:         "client/content-type",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "basic/transports#sending-messages-to-the-server",
	Also:       []spec.Section{"basic/transports/streamable-http#sending-messages", "basic/transports#http-with-sse"},
	Rule:       "A POST has the Content-Type application/json. The text does not say so, but a server may refuse any other.",
	Passes:     "That type, with any parameters.",
	Fix:        "Send Content-Type: application/json.",
	Watch: eachSent(func(w *harness.Watch, e *transcript.Event) {
		if opensExchange(e) {
			given := e.HTTP.RequestHeader.Get("Content-Type")
			mediaType, _, _ := mime.ParseMediaType(given) // a bad parameter still yields the type
			w.That(mediaType == "application/json", e, "The client's POST has the Content-Type %q.", given)
		}
	}),
}

// operation tells the HTTP requests that follow a handshake. It begins with the client's first message of its own:
// an answer to a ping may cross the result of initialize, and a client that rejects the version only leaves.
type operation struct{ agreed, begun bool }

func (o *operation) includes(e *transcript.Event) bool {
	o.agreed = o.agreed || transcript.HandshakeIn(e) != nil
	o.begun = o.begun || (o.agreed && isMessage(e) && !isAnswer(e))
	return o.begun && opensExchange(e) && e.Method() != "initialize"
}

// what names an HTTP request.
func what(e *transcript.Event) string {
	if e.Method() != "" {
		return e.Method()
	}
	return "a " + e.HTTP.Method
}

var versionHeader = &harness.Check{
	ID:         "client/version-header",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20250618),
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports#protocol-version-header",
	Also:       []spec.Section{"basic/transports/streamable-http#protocol-version-header"},
	Rule:       "Every HTTP request after the handshake has the header MCP-Protocol-Version. From 2026-07-28, every request has it, with the version in its _meta.",
	Passes:     "The header is there, also on a GET or a DELETE.",
	Fix:        "Set the header on every request, from the result of initialize or from _meta.",
	Judges:     []*harness.Check{versionAgreed},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var operating operation
		return func(e *transcript.Event) {
			isStateless := e.Revision.IsStateless() && opensExchange(e) && e.Message.IsRequest()
			if !operating.includes(e) && !isStateless {
				return
			}
			given := e.HTTP.RequestHeader.Get(spec.HeaderVersion)
			switch inBody := e.Message.Params().Get("_meta", spec.MetaVersion); {
			case !w.That(given != "", e, "The client sent %s without the header MCP-Protocol-Version.", what(e)):
			case !e.Revision.IsStateless():
				w.For(versionAgreed).That(given == string(e.Revision), e, "The server agreed to %s, and the client sent %s with the version header %q.", e.Revision, what(e), given)
			case inBody.IsString() && inBody.Text() != given:
				w.Fail(e, "The client sent %s with the version header %q, and %s in its _meta.", what(e), given, inBody)
			}
		}
	},
}

var versionAgreed = &harness.Check{
	ID:        "client/version-header-agreed",
	Level:     spec.Should,
	Revisions: spec.Between(spec.V20250618, spec.V20251125),
	Section:   "basic/transports#protocol-version-header",
	Rule:      "The version in the header is the one that was negotiated.",
	Passes:    "It is that of the result of initialize.",
	Fix:       "Send the version that the server answered with, not the one that you asked for.",
}

var sessionHeader = &harness.Check{
	ID:         "client/session-header",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports#session-management",
	Rule:       "Where the server gives a session id, the client sends it with every later HTTP request.",
	Passes:     "Each has the header Mcp-Session-Id.",
	Fix:        "Keep the header from the response to initialize, and set it on every POST, GET and DELETE.",
	Judges:     []*harness.Check{sessionEnded},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var hasID, isOver bool
		var operating operation
		var hungUp *transcript.Event // the client's closing of its GET stream, while nothing has followed
		var streams int              // the GETs that are open
		return func(e *transcript.Event) {
			x := e.HTTP
			if opensExchange(e) && x.Method == http.MethodGet {
				streams++
			}
			switch follows := operating.includes(e); {
			case e.Kind == transcript.Status && x.Sent.Method() == "initialize" && x.Status/100 == 2:
				hasID = hasID || x.Header.Get(spec.HeaderSession) != ""
			case !hasID:
			case follows:
				w.That(x.RequestHeader.Get(spec.HeaderSession) != "", e, "The server gave a session id, and the client sent %s without it.", what(e))
				if hungUp = nil; x.Method == http.MethodDelete {
					isOver = true
					w.For(sessionEnded).Pass()
				}
			case e.Kind == transcript.Status && x.Status == http.StatusNotFound:
				isOver = true
			case e.Kind == transcript.BodyEnd && x.Method == http.MethodGet:
				if streams--; streams == 0 && e.ByClient && x.Status < http.StatusMultipleChoices && x.RequestHeader.Get("Last-Event-ID") == "" {
					hungUp = e
				}
			case e.Kind == transcript.Closed && hungUp != nil && !isOver:
				w.For(sessionEnded).Fail(hungUp, "The client closed its GET stream and left, without a DELETE for its session.")
			}
		}
	},
}

var sessionEnded = &harness.Check{
	ID:      "client/session-ended",
	Level:   spec.Should,
	Section: "basic/transports#session-management",
	Rule:    "A client that no longer needs its session ends it with a DELETE.",
	Passes:  "A DELETE comes, whatever the answer. A client counts as gone only if closing its only GET stream is the last that it does.",
	Fix:     "Send a DELETE with the session id when you close. In the TypeScript SDK, call terminateSession() before close().",
}

// lostSession is shared, since the new session is another connection.
type lostSession struct{ notice *transcript.Event }

var sessionRenewed = &harness.Check{
	ID:         "client/session-renewed",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports#session-management",
	Rule:       "After a 404 for its session, the client starts a new one, with an initialize that has no session id.",
	Passes:     "Such an initialize follows. One more request may cross the 404, so only a third in turn fails. A client that leaves is not judged.",
	NotSeen:    "No client went on after a 404 for its session.",
	Fix:        "On 404, drop the session id and send initialize again.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		// refused counts the 404s in turn, each for a request that was sent after the one before had come.
		var refused int
		var last *transcript.Event
		lost := harness.Common[lostSession](w)
		return func(e *transcript.Event) {
			x := e.HTTP
			switch {
			case x == nil || x.Method != http.MethodPost:
			case x.RequestHeader.Get(spec.HeaderSession) == "":
				if lost.notice != nil && isRequest(e) && e.Method() == "initialize" && e.Time.After(lost.notice.Time) {
					lost.notice = nil
					w.Pass()
				}
			case e.Kind == transcript.Status && x.Status/100 == 2 && last != nil && x.Sent.Time.After(last.Time):
				refused, last = 0, nil // the session lives
			case e.Kind == transcript.Status && x.Status == http.StatusNotFound && (last == nil || x.Sent.Time.After(last.Time)):
				refused, last, lost.notice = refused+1, e, e
			case isRequest(e) && refused > 0 && e.Method() == "initialize":
				w.Fail(e, "After a 404, the client sent initialize with the id of the session that had ended.")
			case isRequest(e) && refused > 1:
				w.Fail(e, "The client went on using its session after %d requests in turn had got 404.", refused)
			}
		}
	},
}
