package http

import (
	"net/http"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

var compatChecks = []*harness.Check{
	acceptedMediaType, eventsEnded, earlyPriming, noRedirect,
	sseAnswersOnStream, ssePostRefused, discoverRefused, mirrorNotDemanded, handshakeServed,
}

var acceptedMediaType = &harness.Check{
	ID:         "compat/accepted-media-type",
	Level:      spec.Advice,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    "https://github.com/modelcontextprotocol/java-sdk/issues/748",
	Rule:       "A 202 has no Content-Type, or one of MCP's two. The Java SDK's client 0.17.0 was reported to fail the handshake on text/plain.",
	Passes:     "No Content-Type, application/json or text/event-stream.",
	Fix:        "Leave Content-Type out of the empty 202. Some web frameworks add text/plain unless told not to.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.Kind == transcript.Status && e.HTTP.Status == http.StatusAccepted && carriesNoRequest(e.HTTP) {
			mediaType := e.HTTP.MediaType()
			w.That(mediaType == "" || mediaType == "application/json" || e.HTTP.IsStream(), e, "The server's 202 has the Content-Type %s.", mediaType)
		}
	}),
}

var eventsEnded = &harness.Check{
	ID:         "compat/events-ended",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/vercel/ai/issues/16865",
	Rule:       "A blank line ends each server-sent event. A parser that follows the HTML standard drops the event otherwise, and the Vercel AI SDK was reported to hang.",
	Passes:     "The blank line follows each message at once.",
	Fix:        `Write "\n\n" after the data.`,
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if e.SSE != nil && e.Flaw != transcript.NeverEnded {
			w.That(e.Flaw != transcript.Unterminated, e, "No blank line followed at once on the event that held this message.")
		}
	}),
}

var earlyPriming = &harness.Check{
	ID:         "compat/no-empty-events",
	Level:      spec.Advice,
	Revisions:  spec.Between(spec.V20241105, spec.V20250618),
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/modelcontextprotocol/typescript-sdk/pull/1233",
	Rule:       "A client of a revision before 2025-11-25 is sent no message event with empty data. Clients of the TypeScript SDK from that time were reported to crash on it.",
	Passes:     "Every message event has data.",
	Fix:        "Send the priming event only when the agreed revision is 2025-11-25.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.SSE == nil || !e.SSE.HasData || e.Flaw == transcript.OtherEvent {
			return
		}
		// A client that asks for a newer revision can take them before it is agreed.
		if asked := e.HTTP.Sent.Message.Params().Get("protocolVersion").Text(); spec.Revision(asked) < spec.V20251125 {
			w.That(e.Flaw != transcript.Blank, e, "The server sent an event with empty data at %s.", e.Revision)
		}
	}),
}

var noRedirect = &harness.Check{
	ID:         "compat/no-redirect",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/BerriAI/litellm/issues/23688",
	Rule:       "The endpoint answers without a redirect. One from /mcp to /mcp/ was reported to keep Claude Code from connecting.",
	Passes:     "No request is redirected.",
	Fix:        "Serve the path both with and without its trailing slash, or publish the URL that is not redirected.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		if e.Kind == transcript.Status && (e.HTTP.Sent.Message.Exists() || e.HTTP.IsStream()) {
			last, _, _ := strings.Cut(strings.Join(e.HTTP.Redirects[max(len(e.HTTP.Redirects)-1, 0):], ""), "?")
			w.That(last == "", e, "The server redirected the %s to %s.", e.HTTP.Method, last)
		}
	}),
}

var sseAnswersOnStream = &harness.Check{
	ID:         "compat/sse-answers-on-stream",
	Level:      spec.Advice,
	Transports: spec.On(spec.SSE),
	Section:    "https://github.com/modelcontextprotocol/csharp-sdk/pull/445",
	Rule:       "Over HTTP+SSE, answers travel on the event stream. The C# SDK's client was reported to break on answers in the body of the POST.",
	Passes:     "Each answer is an event on the stream.",
	Fix:        "Answer the POST with 202, and write the response to the stream.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if e.IsAnswer() && e.HTTP.Status/100 == 2 {
			w.That(e.HTTP.Method == http.MethodGet, e, "The answer to %s came in the body of its POST.", e.Method())
		}
	}),
}

var ssePostRefused = &harness.Check{
	ID:         "compat/sse-url-refuses-post",
	Level:      spec.Advice,
	Transports: spec.On(spec.SSE),
	Section:    "https://github.com/PrefectHQ/fastmcp/pull/1953",
	Also:       []spec.Section{"basic/transports#backwards-compatibility"},
	Rule:       "The URL of an HTTP+SSE stream refuses a POST, which is how clients know to fall back to that transport. Claude Desktop was reported to stop at a 200.",
	Sends:      "initialize, posted to the URL of the stream.",
	Passes:     "A status from 400 to 499.",
	Fix:        "Route only GET to the stream, and answer POST with 405.",
	Start:      harness.Unopened,
	Run: func(c *harness.Conn) {
		post := c.Send("initialize", harness.Object{
			"protocolVersion": c.Revision(), "capabilities": harness.Object{}, "clientInfo": c.Server().FirstReply.Request.Message.Params().Get("clientInfo"),
		}, harness.At(c.Server().URL.String()), harness.Header("Content-Type", "application/json"),
			harness.Header("Accept", "application/json, text/event-stream"), harness.Breaking("a POST to the URL of the stream"))
		if head := probe.Head(c, post, c.Options().Timeout); head != nil {
			c.That(head.HTTP.Status/100 == 4, head, "A POST to the URL of the stream got HTTP %d.", head.HTTP.Status)
		}
	},
}

var discoverRefused = &harness.Check{
	ID:         "compat/discover-not-500",
	Level:      spec.Advice,
	Revisions:  spec.Handshake(),
	Transports: spec.On(spec.HTTP),
	SkipIf: func(server *transcript.Server) string {
		if server.SpeaksStateless || server.OtherEra == nil {
			return "It concerns only a server that does not speak 2026-07-28."
		}
		return ""
	},
	Section: "https://github.com/modelcontextprotocol/java-sdk/issues/1072",
	Rule:    "A server that lacks server/discover refuses it cleanly, so that newer clients fall back to initialize. OpenAI's hosted client was reported to fail the whole response on a 500.",
	Sends:   "server/discover, as a client of 2026-07-28 opens with it.",
	Passes:  "Any answer with a status below 500.",
	Fix:     "Answer an unknown method or version with a JSON-RPC error or status 400, and do not let the exception reach the web framework.",
	Run: func(c *harness.Conn) {
		reply := c.Server().OtherEra
		c.That(!reply.IsLost() && reply.Status < http.StatusInternalServerError, reply, "The request server/discover got %s.", reply)
	},
}

var mirrorNotDemanded = &harness.Check{
	ID:         "compat/new-headers-not-demanded",
	Level:      spec.Advice,
	Revisions:  spec.Handshake(),
	Transports: spec.On(spec.HTTP),
	Section:    "https://github.com/BeppeTemp/cartographer/issues/126",
	Rule:       "A client of a handshake revision is served without the headers that came with 2026-07-28. Claude Code was reported to fail every call on a server that demanded Mcp-Method of it.",
	Passes:     "No request of such a client gets error -32020.",
	Fix:        "Pick the era by the value of MCP-Protocol-Version, not by its presence.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if e.IsAnswer() {
			w.That(e.Message.Err().Get("code").Float() != spec.CodeHeaderMismatch, e, "At %s, %s got error -32020, which belongs to 2026-07-28.", e.Revision, e.Method())
		}
	}),
}

var handshakeServed = &harness.Check{
	ID:         "compat/handshake-served",
	Level:      spec.Advice,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    "https://github.com/laravel/mcp/pull/341",
	Rule:       "The server also speaks a revision with a handshake. In September 2026, claude.ai and ChatGPT were reported to be shut out of servers that speak only 2026-07-28.",
	Sends:      "initialize.",
	Passes:     "A result.",
	Fix:        "Serve both eras on the endpoint, unless you know all of your clients.",
	Run: func(c *harness.Conn) {
		if reply := c.Server().OtherEra; reply != nil {
			c.That(c.Server().SpeaksHandshake, reply, "The server speaks only %s: initialize got %s.", c.Revision(), reply)
		}
	},
}
