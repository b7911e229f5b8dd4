package http

import (
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var statelessChecks = []*harness.Check{unknownMethodStatus, protocolErrorStatus, noBuffering, oldMethods, oldHeaders, noSessionID}

var unknownMethodStatus = &harness.Check{
	ID:         "http/unknown-method-404",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPVersionStateless,
	Rule:       "A request for a method that the server lacks gets status 404, with error -32601.",
	Sends:      "A request for conform/no-such-method.",
	Passes:     "HTTP 404 with error -32601.",
	Fix:        "Settle the status before you open a stream, and map -32601 to 404.",
	Run: func(c *harness.Conn) {
		reply := c.Call("conform/no-such-method", nil)
		if !reply.IsError() {
			c.Untested(reports.Blocked, "The request got %s, which is no JSON-RPC error.", reply)
			return
		}
		c.Expect(reply).To(harness.HaveStatus(http.StatusNotFound).With(harness.BeAnError(spec.CodeMethodNotFound)))
	},
}

var protocolErrorStatus = &harness.Check{
	ID:            "http/protocol-error-400",
	Level:         spec.Must,
	Revisions:     spec.Stateless(),
	Transports:    spec.On(spec.HTTP),
	Section:       section.HTTPValidationStateless,
	Also:          []spec.Section{section.HTTPVersionStateless, "basic/index#meta"},
	Rule:          "The errors -32020, -32021 and -32022 travel with status 400.",
	Passes:        "HTTP 400.",
	Fix:           "Make these checks before you open a stream, and map the three codes to 400. Clients tell the eras apart by it.",
	JudgesExcused: true,
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		code := e.Message.Err().Get("code")
		if e.IsAnswer() && code.IsInteger() && slices.Contains([]int{spec.CodeHeaderMismatch, spec.CodeMissingCapability, spec.CodeUnsupportedVersion}, int(code.Float())) {
			w.About(code.String()).That(e.HTTP.Status == http.StatusBadRequest, e, "Error %s came with HTTP %d, not 400.", code, e.HTTP.Status)
		}
	}),
}

var noBuffering = &harness.Check{
	ID:         "http/no-proxy-buffering",
	Level:      spec.Should,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPReceivingStateless,
	Rule:       "An event stream carries the header X-Accel-Buffering: no.",
	Passes:     "The header is there. A proxy that acts on it may take it out, so its absence is judged only on loopback, where no proxy shows.",
	Fix:        "Set the header on every text/event-stream response, or nginx and its like hold the events back.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		x := e.HTTP
		if e.Kind != transcript.Status || !x.IsStream() || !carriesRequest(x) || x.Sent.Message.Method() == "initialize" {
			return
		}
		header := x.Header.Get("X-Accel-Buffering")
		if header == "" && (!w.Server().IsLoopback() || showsProxy(x.Header)) {
			w.Untested(reports.Blocked, "A proxy may have taken the header X-Accel-Buffering out: judge the server itself, on loopback.")
			return
		}
		w.That(strings.EqualFold(header, "no"), e, "The stream of %s lacks the header X-Accel-Buffering: no.", x.Sent.Message.Method())
	}),
}

// showsProxy reports whether a response came through a proxy. nginx adds no Via, but names itself.
func showsProxy(header http.Header) bool {
	product, _, _ := strings.Cut(strings.ToLower(header.Get("Server")), "/")
	return header.Get("Via") != "" || product == "nginx" || product == "openresty"
}

var oldMethods = &harness.Check{
	ID:         "http/get-and-delete-405",
	Level:      spec.Should,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	SkipIf:     probe.OnlyIfStateless,
	Section:    section.HTTPEarlierStateless,
	Rule:       "A server without the handshake revisions answers GET and DELETE with status 405.",
	Sends:      "A GET and a DELETE of the endpoint.",
	Passes:     "HTTP 405.",
	Fix:        "Route only POST to the endpoint, and answer the other methods with 405.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		old := harness.Breaking("an HTTP method of an earlier revision")
		if reply := probe.Get(c, old); reply != nil {
			c.About(http.MethodGet).Expect(reply).To(harness.HaveStatus(http.StatusMethodNotAllowed))
		} else {
			c.About(http.MethodGet).Untested(reports.NotSeen, "The server held back the head of its response to the GET.")
		}
		c.About(http.MethodDelete).Expect(c.HTTP(http.MethodDelete, old).Await()).To(harness.HaveStatus(http.StatusMethodNotAllowed))
	},
}

var oldHeaders = &harness.Check{
	ID:         "http/old-headers-ignored",
	Level:      spec.Should,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	SkipIf:     probe.OnlyIfStateless,
	Section:    section.HTTPEarlierStateless,
	Rule:       "A server without the handshake revisions ignores Mcp-Session-Id and Last-Event-ID.",
	Sends:      "A probe request with each of the two headers.",
	Passes:     "A result.",
	Fix:        "Do not read these headers.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		for _, name := range []string{spec.HeaderSession, probe.HeaderLastEventID} {
			reply := c.Probe(harness.Header(name, "conform-made-up"), harness.Breaking("a header of an earlier revision"))
			c.About(name).That(reply.IsResult(), reply, "With the header %s, %s got %s.", name, c.Server().ProbeMethod, reply)
		}
	},
}

var noSessionID = &harness.Check{
	ID:            "http/no-session-id",
	Level:         spec.Should,
	Revisions:     spec.Stateless(),
	Transports:    spec.On(spec.HTTP),
	SkipIf:        probe.OnlyIfStateless,
	Section:       section.HTTPEarlierStateless,
	Rule:          "A server without the handshake revisions neither issues nor echoes session ids.",
	Passes:        "No response has the header Mcp-Session-Id.",
	Fix:           "Turn sessions off in the transport.",
	JudgesExcused: true,
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.Kind == transcript.Status {
			w.That(e.HTTP.Header.Get(spec.HeaderSession) == "", e, "A response of the server's has the header Mcp-Session-Id.")
		}
	}),
}
