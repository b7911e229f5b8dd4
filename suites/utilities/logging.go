package utilities

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

var loggingChecks = []*harness.Check{loggingBadLevel, loggingLevelRespected, loggingOnlyWhenAsked}

// severityOf is -1 for anything but a level.
func severityOf(level transcript.Value) int { return slices.Index(spec.LogLevels(), level.Text()) }

var loggingBadLevel = &harness.Check{
	ID:      "logging/bad-level-error",
	Level:   spec.Should,
	Needs:   "logging",
	Section: "server/utilities/logging#error-handling",
	Rule:    "A log level that does not exist gets error -32602.",
	Sends:   "logging/setLevel or, from 2026-07-28, a request with a logLevel: first with info, then with a made-up level.",
	Passes:  "The first is served, and the second gets that error.",
	Fix:     "Check the level against the eight that exist, and reply with -32602.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		ask := func(level string, options ...harness.Option) *transcript.Reply {
			if c.Revision().IsStateless() {
				return c.Call(probe.OrdinaryRequest(c), nil, append(options, harness.Meta(spec.MetaLogLevel, level))...)
			}
			return c.Call("logging/setLevel", harness.Object{"level": level}, options...)
		}
		c.Given(ask("info")).To(harness.BeAResult())
		reply := ask("deafening", harness.Breaking("it asks for a log level that does not exist"))
		c.That(reply.Code() == spec.CodeInvalidParams, reply, `Asking for the log level "deafening" got %s.`, reply)
	},
}

var loggingLevelRespected = &harness.Check{
	ID:      "logging/level-respected",
	Level:   spec.Advice,
	Needs:   "logging",
	Section: "server/utilities/logging#setting-log-level",
	Also:    []spec.Section{"server/utilities/logging#per-request-log-level"},
	Rule:    "Once a client has asked for a log level, it is sent nothing milder.",
	Sends:   "From 2026-07-28, one request with the logLevel warning. It also watches the traffic of every scenario, above all tool calls.",
	Passes:  "Each message during a request is as severe as the level that was in force when the request was sent.",
	Fix:     "Keep the level for each client or request, and drop messages below it.",
	Run: func(c *harness.Conn) {
		// A level that is set in a session would outlast the scenario.
		if c.Revision().IsStateless() {
			features.Call(c, probe.OrdinaryRequest(c), nil, harness.Meta(spec.MetaLogLevel, "warning"))
		}
	},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		requests := newLogRequests()
		return func(e *transcript.Event) {
			requests.follow(e)
			params, isLog := e.Notification("notifications/message")
			if level := params.Get("level"); isLog && severityOf(level) >= 0 {
				if least := requests.mildestFor(e); least >= 0 {
					w.About(logSubject(e)).That(severityOf(level) >= least, level,
						"The server sent a log message of the level %s%s to a client that had asked for %q and above.", level, requests.during(e), spec.LogLevels()[least])
				}
			}
		}
	},
}

var loggingOnlyWhenAsked = &harness.Check{
	ID:        "logging/only-when-asked",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/utilities/logging#per-request-log-level",
	Rule:      "Log messages are sent only for a request that has a logLevel in its _meta, on that request's own stream, and never on a subscription.",
	Passes:    "No notifications/message comes at start-up, for a request without a logLevel, or on subscriptions/listen.",
	Fix:       "Send log messages only while serving a request that asked for them. Write the rest to stderr.",
	Judges:    []*harness.Check{loggingBeforeResponse},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		requests := newLogRequests()
		return func(e *transcript.Event) {
			requests.follow(e)
			if requests.isOfOtherEra(e) {
				return
			}
			if e.IsAnswer() && !asksForLogs(e.Request) {
				w.Pass()
			}
			if params, isLog := e.Notification("notifications/message"); isLog {
				judgeLogAskedFor(w, requests, e, params)
			}
		}
	},
}

var loggingBeforeResponse = &harness.Check{
	ID:      "logging/before-the-response",
	Level:   spec.Advice,
	Section: "server/utilities/logging#per-request-log-level",
	Rule:    "The log messages of a request come before its response.",
	Passes:  "Each comes while a request that asked for it is still open.",
	Fix:     "Flush the log messages before replying, and drop any that come later.",
}

func judgeLogAskedFor(w *harness.Watch, requests *logRequests, e *transcript.Event, params transcript.Value) {
	carrier, about := carrierOf(e), w.About(logSubject(e))
	switch {
	case params.Get("_meta", spec.MetaSubscription).Exists(), carrier != nil && carrier.Method() == "subscriptions/listen":
		w.Fail(e, "The server sent a log message on a subscription.")
	case requests.mildestFor(e) >= 0:
		w.Pass()
		w.For(loggingBeforeResponse).Pass()
	case carrier != nil && asksForLogs(carrier), carrier == nil && requests.mayBeLate():
		about.For(loggingBeforeResponse).Fail(e, "The server sent a log message after its response to the request that had asked for them.")
	case carrier != nil:
		about.Fail(e, "The server sent a log message for %s, which had no logLevel.", carrier.Subject())
	default:
		w.Fail(e, "The server sent a log message%s while no request had a logLevel.", requests.during(e))
	}
}
