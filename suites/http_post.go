package suites

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

var httpPostChecks = checks{httpNotificationStatus, httpAnswerMediaType, httpBodyInPieces, httpVersionChecked, httpVersionOptional}

var httpNotificationStatus = &harness.Check{
	ID:         "http/notification-202",
	Level:      spec.Must,
	Revisions:  httpRevisions,
	Transports: onHTTP,
	Section:    httpSending,
	Also:       sections{httpSendingNow},
	Rule:       "A POST of notifications or responses is accepted with status 202 and no body, or else refused with an error status.",
	Sends:      "A notification that no revision defines. Every other POST without a request is watched too.",
	Passes:     "HTTP 202 with an empty body, or a status of 400 or more.",
	Fix:        "Answer 202 and write nothing, not even {} or Accepted. Give a refusal the status 400.",
	Run:        func(c *harness.Conn) { c.Notify("notifications/conform/unknown", nil) },
	Watch: func(w *harness.Watch) func(*event) {
		heads := map[*transcript.Exchange]*event{} // whose bodies are still to come
		return func(e *event) {
			// A batch of notifications has a requirement of its own.
			if e.HTTP == nil || !httpCarriesNoRequest(e.HTTP) || e.HTTP.Sent.Message.Batch.Exists() {
				return
			}
			head, status := heads[e.HTTP], e.HTTP.Status
			switch delete(heads, e.HTTP); {
			case e.Kind == transcript.Status && status >= http.StatusBadRequest:
				w.Pass()
			case e.Kind == transcript.Status:
				heads[e.HTTP] = e
			case head == nil, answersNotification(e): // jsonrpc/notification-unanswered reports that
			case status != http.StatusAccepted:
				w.Fail(head, "The server answered a POST that held no request with HTTP %d, which is neither 202 nor an error.", status)
			default:
				w.That(e.Kind == transcript.BodyEnd, e, "The server's 202 has a body.")
			}
		}
	},
}

var httpAnswerMediaType = &harness.Check{
	ID:         "http/answer-media-type",
	Level:      spec.Must,
	Revisions:  httpRevisions,
	Transports: onHTTP,
	Section:    httpSending,
	Also:       sections{httpSendingNow, httpPage},
	Rule:       "A request that is posted to the endpoint is answered with JSON as application/json, or with events as text/event-stream.",
	Passes:     "The media type names what the body holds. Its case and parameters do not matter.",
	Fix:        "Set Content-Type before the first write.",
	Judges:     checks{httpAnswerOneObject},
	Watch: eachMessage(func(w *harness.Watch, e *event) {
		x := e.HTTP
		if !e.IsAnswer() || x.Method != http.MethodPost || !httpCarriesRequest(x) || (x.Status/100 != 2 && !e.Revision.IsStateless()) {
			return
		}
		form, expected := "JSON", "application/json"
		if e.SSE != nil {
			form, expected = "server-sent events", "text/event-stream"
		}
		w.That(x.MediaType() == expected, e, "The server answered %s with %s under the Content-Type %q, not %s.", e.Method(), form, x.Header.Get("Content-Type"), expected)
		if e.SSE == nil && !x.Sent.Message.Batch.Exists() {
			w.For(httpAnswerOneObject).That(!e.Message.Batch.Exists(), e, "The server answered a single %s request with a JSON array.", e.Method())
		}
	}),
}

var httpAnswerOneObject = &harness.Check{
	ID:      "http/answer-one-object",
	Level:   spec.Must,
	Section: httpSending,
	Also:    sections{httpSendingNow},
	Rule:    "The JSON answer to a single request is one object.",
	Passes:  "An object. Only a batch gets an array.",
	Fix:     "Write the response alone. To send other messages ahead of it, answer with an event stream.",
}

var httpBodyInPieces = &harness.Check{
	ID:         "http/body-in-pieces",
	Level:      spec.Advice,
	Revisions:  httpRevisions,
	Transports: onHTTP,
	Section:    httpSending,
	Also:       sections{httpSendingNow},
	Rule:       "A POST is served when its body arrives after its headers, as it does from many HTTP libraries.",
	Sends:      "A harmless request, with the headers and the body in separate writes.",
	Passes:     "A result.",
	Fix:        "Read until Content-Length bytes have come, and do not take one read for the whole request.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		c.Given(c.Fence()).To(harness.BeAResult())
		// A busy server may read both pieces at once, so one try proves little.
		for range 3 {
			reply := c.Fence(harness.InPieces(), harness.Breaking("no rule of MCP, but the body is held back on purpose"))
			if !c.That(reply.IsResult(), reply, "With its body sent apart from its headers, %s got %s.", c.Server().Harmless, reply) {
				return
			}
		}
	},
}

var httpVersionChecked = &harness.Check{
	ID:         "http/bad-version-header-400",
	Level:      spec.Must,
	Revisions:  spec.Between(spec.V20250618, spec.V20251125),
	Transports: onHTTP,
	Section:    "basic/transports#protocol-version-header",
	Rule:       "A request whose MCP-Protocol-Version is malformed or unsupported gets status 400.",
	Sends:      "A harmless request after the handshake, with the versions 1999-01-01 and not-a-version in that header.",
	Passes:     "HTTP 400, with any body.",
	Fix:        "Compare the header with the versions that you support, on every request after initialize.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		c.Given(c.Fence()).To(harness.BeAResult())
		versions := []string{"1999-01-01", "not-a-version"}
		var probes []*harness.Pending
		for _, version := range versions {
			probes = append(probes, httpSendFence(c, harness.Header(httpVersionHeader, version), harness.Breaking("an impossible version header")))
		}
		for i, probe := range probes {
			reply := probe.Await()
			c.That(reply.Status == http.StatusBadRequest, reply, "A request with the version header %q got %s, not HTTP 400.", versions[i], reply)
		}
	},
}

var httpVersionOptional = &harness.Check{
	ID:         "http/version-header-optional",
	Level:      spec.Should,
	Revisions:  httpVersionChecked.Revisions,
	Transports: onHTTP,
	Section:    httpVersionChecked.Section,
	Rule:       "A request without MCP-Protocol-Version is served by the session's version, or else as 2025-03-26.",
	Sends:      "A harmless request after the handshake, without that header.",
	Passes:     "A result. A server with neither sessions nor 2025-03-26 may refuse.",
	Fix:        "Fall back on the negotiated version when the header is missing: clients of 2025-03-26 never send it.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		c.Given(c.Fence()).To(harness.BeAResult())
		reply := c.Fence(harness.WithoutHeader(httpVersionHeader), harness.Breaking("no version header"))
		if !reply.IsResult() && c.SessionID() == "" {
			older := c.Another(harness.Unopened).Initialize(harness.Param("protocolVersion", spec.V20250326))
			if older.Result().Get("protocolVersion").Text() != string(spec.V20250326) {
				c.Skip("The server has no sessions, and does not speak the 2025-03-26 that it would have to assume.")
				return
			}
		}
		c.That(reply.IsResult(), reply, "Without the version header, %s got %s.", c.Server().Harmless, reply)
	},
}
