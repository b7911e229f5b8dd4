package lifecycle

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var handshakeChecks = []*harness.Check{
	initializedAccepted, noEarlyRequests, earlyNotification, discoverSurvived,
	{
		ID: "lifecycle/own-requests-time-out", Level: spec.Should, Revisions: spec.Handshake(),
		Section: "basic/lifecycle#timeouts", Also: []spec.Section{"basic/lifecycle#error-handling"},
		Rule:      "The server gives each of its own requests a deadline that can be configured and that progress cannot extend for ever, and copes when one passes.",
		Unchecked: "No revision gives a figure, so no wait is long enough to show that there is no deadline.",
	},
	{
		ID: "lifecycle/custom-transports", Level: spec.Must,
		Section: "basic/transports#custom-transports", Also: []spec.Section{"basic/transports/index#custom-transports"},
		Rule:      "A custom transport keeps the message format and the lifecycle intact, and should be documented.",
		Unchecked: "The suite speaks only the transports that the specification defines.",
	},
}

// lawfulConnection goes from launch to exit as a correct client does.
var lawfulConnection = &harness.Scenario{
	Name:      "a lawful connection",
	Sends:     "initialize with extensions and with capability fields that no revision defines, a ping, notifications/initialized and a request. On stdio it then closes stdin.",
	Revisions: spec.Handshake(),
	Start:     harness.Unopened,
	Judges:    []*harness.Check{initializedAccepted, unknownCapabilities, orphanedProcess},
	Run: func(c *harness.Conn) {
		reply := c.Initialize(harness.Param("capabilities", spec.WithExtensions(c.Revision(), probe.FutureCapabilities())))
		c.Given(reply).To(harness.BeAnswered())
		if !reply.IsResult() {
			c.Close()
			c = c.Another(harness.Unopened)
			c.Given(c.Initialize()).To(harness.BeAResult(), "There is no control.")
		}
		c.For(unknownCapabilities).Expect(reply).To(harness.BeAResult())
		// The pause in which a server would show its early requests. Only a ping is lawful here.
		if c.Server().ProbeMethod == "ping" {
			c.Probe()
		}
		sent := c.Initialized()
		c.Given(c.Probe()).To(harness.BeAnswered())
		if !c.That(sent.Status < 400, sent, "The server refused notifications/initialized with %s.", sent) && c.Wants(initializedAccepted) {
			c.NoVerdict("The server refuses notifications/initialized, so the official TypeScript client cannot connect. Accept it, or add --skip lifecycle/initialized-accepted.")
		}
		// The watchers of the extensions learn from this whether the server has more for such a client.
		if c.Declares("tools") {
			c.ListAfresh("tools/list")
		}
		probe.JudgeShutdown(c, orphanedProcess)
	},
}

var initializedAccepted = &harness.Check{
	ID:        "lifecycle/initialized-accepted",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "The server takes notifications/initialized, and serves requests after it.",
	Passes:    "The notification is not refused, and the request is answered.",
	Fix:       "Accept notifications/initialized: every client sends it, and many give up if it is refused.",
}

var noEarlyRequests = &harness.Check{
	ID:        "lifecycle/no-early-requests",
	Level:     spec.Should,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "Until notifications/initialized has come, the server sends no request but ping.",
	Passes:    "No other request comes before the client has sent that notification.",
	Fix:       "Send your first request, such as roots/list, from the handler of notifications/initialized.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		initialized := false
		return func(e *transcript.Event) {
			switch {
			case initialized:
			case e.Kind == transcript.Sent && e.Method() == "notifications/initialized":
				initialized = true
				w.Pass()
			case e.Kind == transcript.Received && e.Message.IsRequest() && e.Method() != "ping":
				w.Fail(e, "The server sent the request %s before notifications/initialized.", e.Message.Get("method"))
			}
		}
	},
}

var earlyNotification = &harness.Check{
	ID:        "compat/notification-before-initialize-result",
	Level:     spec.Advice,
	Revisions: spec.Handshake(),
	Section:   section.Initialization,
	Rule:      "No notification other than a log message comes ahead of the initialize result. Warp was reported to abort on one: https://github.com/tim-smart/effect-mcp/issues/18",
	Passes:    "The result comes first, apart from pings and log messages.",
	Fix:       "Register tools and resources before you connect the transport, or hold notifications back until the handshake is over.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		answered := false
		return func(e *transcript.Event) {
			switch {
			case answered || e.Kind != transcript.Received:
			case e.IsAnswer() && e.Method() == "initialize":
				answered = true
				w.Pass()
			case e.Message.IsNotification() && e.Method() != "notifications/message":
				w.Fail(e, "The server sent %s ahead of the initialize result.", e.Message.Get("method"))
			}
		}
	},
}

var discoverSurvived = &harness.Check{
	ID:         "compat/discover-probe-answered",
	Level:      spec.Advice,
	Revisions:  spec.Handshake(),
	Transports: spec.On(spec.Stdio),
	Section:    section.Initialization,
	Rule:       "A server with a handshake answers a first request for server/discover, which newer clients send, with an error. Copilot CLI was reported to lose a server that exits instead: https://github.com/github/copilot-cli/issues/4809",
	Sends:      "server/discover, as the first request to a fresh process.",
	Passes:     "Any answer.",
	Fix:        "Answer any request that comes before initialize with a JSON-RPC error, and keep reading.",
	SkipIf: func(server *transcript.Server) string {
		if server.SpeaksStateless {
			return "The server implements server/discover."
		}
		return ""
	},
	Run: func(c *harness.Conn) {
		if probe := c.Server().OtherEra; probe != nil {
			c.Expect(probe).To(harness.BeAnswered())
		}
	},
}

var orphanedProcess = &harness.Check{
	ID:         "compat/exits-on-end-of-input",
	Level:      spec.Advice,
	Transports: spec.On(spec.Stdio),
	Section:    "basic/lifecycle#stdio",
	Also:       []spec.Section{"basic/lifecycle#shutdown"},
	Rule:       "The server exits when its stdin is closed. No handshake revision demands it. Codex was reported to leave such servers running as orphans: https://github.com/mongodb-js/mongodb-mcp-server/issues/1515",
	Passes:     "It exits within five seconds, with any status.",
	Fix:        "On the end of stdin, stop your timers and listeners, and exit.",
}
