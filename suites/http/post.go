package http

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var postChecks = []*harness.Check{notificationStatus, answerMediaType, bodyInPieces, versionChecked, versionOptional}

var notificationStatus = &harness.Check{
	ID:         "http/notification-202",
	Level:      spec.Must,
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Also:       []spec.Section{section.HTTPSendingStateless},
	Rule:       "A POST of notifications or responses is accepted with status 202 and no body, or else refused with an error status.",
	Sends:      "A notification that no revision defines. Every other POST without a request is watched too.",
	Passes:     "HTTP 202 with an empty body, or a status of 400 or more.",
	Fix:        "Answer 202 and write nothing, not even {} or Accepted. Give a refusal the status 400.",
	Run:        func(c *harness.Conn) { c.Notify("notifications/conform/unknown", nil) },
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		heads := map[*transcript.Exchange]*transcript.Event{} // whose bodies are still to come
		return func(e *transcript.Event) {
			// A batch of notifications has a requirement of its own.
			if e.HTTP == nil || !carriesNoRequest(e.HTTP) || e.HTTP.Sent.Message.Batch.Exists() {
				return
			}
			head, status := heads[e.HTTP], e.HTTP.Status
			switch delete(heads, e.HTTP); {
			case e.Kind == transcript.Status && status >= http.StatusBadRequest:
				w.Pass()
			case e.Kind == transcript.Status:
				heads[e.HTTP] = e
			case head == nil, traffic.AnswersNotification(e): // jsonrpc/notification-unanswered reports that
			case status != http.StatusAccepted:
				w.Fail(head, "The server answered a POST that held no request with HTTP %d, which is neither 202 nor an error.", status)
			default:
				w.That(e.Kind == transcript.BodyEnd, e, "The server's 202 has a body.")
			}
		}
	},
}

var answerMediaType = &harness.Check{
	ID:         "http/answer-media-type",
	Level:      spec.Must,
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Also:       []spec.Section{section.HTTPSendingStateless, section.HTTPPage},
	Rule:       "A request that is posted to the endpoint is answered with JSON as application/json, or with events as text/event-stream.",
	Passes:     "The media type names what the body holds. Its case and parameters do not matter.",
	Fix:        "Set Content-Type before the first write.",
	Judges:     []*harness.Check{answerOneObject},
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		x := e.HTTP
		if !e.IsAnswer() || x.Method != http.MethodPost || !carriesRequest(x) || (x.Status/100 != 2 && !e.Revision.IsStateless()) {
			return
		}
		form, expected := "JSON", "application/json"
		if e.SSE != nil {
			form, expected = "server-sent events", "text/event-stream"
		}
		w.That(x.MediaType() == expected, e, "The server answered %s with %s under the Content-Type %q, not %s.", e.Method(), form, x.Header.Get("Content-Type"), expected)
		if e.SSE == nil && !x.Sent.Message.Batch.Exists() {
			w.For(answerOneObject).That(!e.Message.Batch.Exists(), e, "The server answered a single %s request with a JSON array.", e.Method())
		}
	}),
}

var answerOneObject = &harness.Check{
	ID:      "http/answer-one-object",
	Level:   spec.Must,
	Section: section.HTTPSending,
	Also:    []spec.Section{section.HTTPSendingStateless},
	Rule:    "The JSON answer to a single request is one object.",
	Passes:  "An object. Only a batch gets an array.",
	Fix:     "Write the response alone. To send other messages ahead of it, answer with an event stream.",
}

var bodyInPieces = &harness.Check{
	ID:         "http/body-in-pieces",
	Level:      spec.Advice,
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Also:       []spec.Section{section.HTTPSendingStateless},
	Rule:       "A POST is served when its body arrives after its headers, as it does from many HTTP libraries.",
	Sends:      "A probe request, with the headers and the body in separate writes.",
	Passes:     "A result.",
	Fix:        "Read until Content-Length bytes have come, and do not take one read for the whole request.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		// A busy server may read both pieces at once, so one try proves little.
		for range 3 {
			reply := c.Probe(harness.InPieces(), harness.Breaking("no rule of MCP, but the body is held back on purpose"))
			if !c.That(reply.IsResult(), reply, "With its body sent apart from its headers, %s got %s.", c.Server().ProbeMethod, reply) {
				return
			}
		}
	},
}

var versionChecked = &harness.Check{
	ID:         "http/bad-version-header-400",
	Level:      spec.Must,
	Revisions:  spec.Between(spec.V20250618, spec.V20251125),
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports#protocol-version-header",
	Rule:       "A request whose MCP-Protocol-Version is malformed or unsupported gets status 400.",
	Sends:      "A probe request after the handshake, with the versions 1999-01-01 and not-a-version in that header.",
	Passes:     "HTTP 400, with any body.",
	Fix:        "Compare the header with the versions that you support, on every request after initialize.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		versions := []string{"1999-01-01", "not-a-version"}
		var probes []*harness.Pending
		for _, version := range versions {
			probes = append(probes, c.SendProbe(harness.Header(spec.HeaderVersion, version), harness.Breaking("an impossible version header")))
		}
		for i, probe := range probes {
			reply := probe.Await()
			c.That(reply.Status == http.StatusBadRequest, reply, "A request with the version header %q got %s, not HTTP 400.", versions[i], reply)
		}
	},
}

var versionOptional = &harness.Check{
	ID:         "http/version-header-optional",
	Level:      spec.Should,
	Revisions:  versionChecked.Revisions,
	Transports: spec.On(spec.HTTP),
	Section:    versionChecked.Section,
	Rule:       "A request without MCP-Protocol-Version is served by the session's version, or else as 2025-03-26.",
	Sends:      "A probe request after the handshake, without that header.",
	Passes:     "A result. A server with neither sessions nor 2025-03-26 may refuse.",
	Fix:        "Fall back on the negotiated version when the header is missing: clients of 2025-03-26 never send it.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		reply := c.Probe(harness.WithoutHeader(spec.HeaderVersion), harness.Breaking("no version header"))
		if !reply.IsResult() && c.SessionID() == "" {
			older := c.Another(harness.Unopened).Initialize(harness.Param("protocolVersion", spec.V20250326))
			if older.Result().Get("protocolVersion").Text() != string(spec.V20250326) {
				c.Skip("The server has no sessions, and does not speak the 2025-03-26 that it would have to assume.")
				return
			}
		}
		c.That(reply.IsResult(), reply, "Without the version header, %s got %s.", c.Server().ProbeMethod, reply)
	},
}
