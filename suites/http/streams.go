package http

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var streamChecks = []*harness.Check{
	messageEvents, eventsComplete, answerOnOwnStream, streamEnds, streamRelated, primingEvent,
	eventIDsUnique, resumesOwnStream, eventIDsTellStream, dropIsNoCancel,
}

var messageEvents = &harness.Check{
	ID:         "http/message-events",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "basic/transports#http-with-sse",
	Also:       []spec.Section{section.HTTPSending, section.HTTPReceivingStateless},
	Rule:       "On an event stream, messages travel as events of the type message, and such events hold nothing else.",
	Passes:     "Each such event holds JSON-RPC or is empty. An event without a type is a message event.",
	Fix:        "Send each message as a message event. For a keep-alive, write a comment line, which starts with a colon.",
	Watch: harness.EachEvent(func(w *harness.Watch, e *transcript.Event) {
		switch {
		case e.SSE == nil:
		case e.Kind == transcript.Received:
			w.Pass()
		case e.Flaw == transcript.NotAMessage:
			w.Fail(e, "The server sent a message event whose data is not JSON-RPC.")
		case e.Flaw == transcript.OtherEvent && transcript.Frame(transcript.Event{Raw: e.Raw})[0].Kind == transcript.Received:
			w.Fail(e, "The server sent a JSON-RPC message in an event of the type %q, which clients skip.", e.SSE.Type)
		}
	}),
}

var eventsComplete = &harness.Check{
	ID:         "http/events-complete",
	Level:      spec.Must,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "basic/transports#http-with-sse",
	Also:       []spec.Section{section.HTTPSending, section.HTTPReceivingStateless},
	Rule:       "A message on an event stream is a whole server-sent event, which a blank line ends. By the HTML standard, a client never gets an event without one.",
	Sends:      "A probe request. It also watches every other stream.",
	Passes:     "The blank line comes before the next message, the end of the stream and the timeout. A notification that ends its stream is exempt.",
	Fix:        `Write "\n\n" after the data.`,
	Run: func(c *harness.Conn) {
		reply, _ := callStreamed(c)
		if reply.Answer == nil || reply.Answer.Flaw != transcript.Unterminated {
			return
		}
		behind := false
		end := c.Await(func(e *transcript.Event) bool {
			behind = behind || e == reply.Answer
			return behind && e.HTTP == reply.Answer.HTTP && (e.Flaw == transcript.EndedLate || e.Flaw == transcript.NeverEnded || e.Kind == transcript.BodyEnd)
		})
		c.That(end != nil, reply, "No blank line ended the event with the answer to %s within %s, so no client gets it.", reply.Answer.Method(), c.Options().Timeout)
	},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		overdue, unended := map[*transcript.Exchange]*transcript.Event{}, map[*transcript.Exchange]*transcript.Event{}
		return func(e *transcript.Event) {
			message := cmp.Or(overdue[e.HTTP], e)
			if e.SSE == nil && e.Kind != transcript.BodyEnd {
				return
			}
			// No rule promises that a notification arrives, so one counts only if it runs into the next message.
			if earlier := unended[e.HTTP]; earlier != nil && e.Kind == transcript.Received {
				w.Fail(earlier, "No blank line ended the event that held this message, so no client gets it or the next.")
			}
			delete(unended, e.HTTP)
			switch delete(overdue, e.HTTP); {
			case message.Kind != transcript.Received:
			case e.Flaw == transcript.Unterminated:
				overdue[e.HTTP] = e
			case e.Flaw == transcript.NeverEnded && message.Message.IsNotification():
				unended[e.HTTP] = message
			case e.SSE != nil:
				w.That(e.Flaw != transcript.NeverEnded, message, "No blank line ended the event that held this message, so no client gets it.")
			}
		}
	},
}

var answerOnOwnStream = &harness.Check{
	ID:         "http/answer-on-own-stream",
	Level:      spec.Should,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Rule:       "The stream that a POST opens stays open until it has delivered the answer. From 2025-11-25 the server may close it after an event id, and deliver the answer when the client resumes.",
	Passes:     "The answer comes on that stream or, where it may, on its resumption.",
	Fix:        "Keep the response open, and write the answer to it.",
	Judges:     []*harness.Check{retryBeforeClose},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		withRetry, unanswered := map[*transcript.Exchange]bool{}, map[*transcript.Exchange]*transcript.Event{} // with the end of each, once it has come
		return func(e *transcript.Event) {
			if _, isOpen := unanswered[e.HTTP]; isOpen && e.Kind == transcript.BodyEnd {
				unanswered[e.HTTP] = e
			} else if e.Kind == transcript.Status && e.HTTP.IsStream() && carriesRequest(e.HTTP) && len(unanswered) < traffic.MaxRemembered {
				unanswered[e.HTTP] = nil
			}
			if e.SSE != nil && e.SSE.Retry != "" && len(withRetry) < traffic.MaxRemembered {
				withRetry[e.HTTP] = true
			}
			// An answer on the GET stream is a finding of its own.
			if !e.IsAnswer() || !e.Request.HTTP.IsStream() || isStandalone(e.HTTP) {
				return
			}
			own, resumed := e.Request.HTTP, isResumption(e.HTTP)
			switch end := unanswered[own]; {
			case e.HTTP == own:
				w.Pass()
			case !resumed:
				w.Fail(e, "The answer to %s came on the stream of another request.", e.Method())
			case end == nil || end.ByClient: // the client dropped the stream
			case e.Revision < spec.V20251125:
				w.Fail(e, "The server closed the stream of %s before the answer, which came only on resumption.", e.Method())
			default:
				w.Pass()
				w.For(retryBeforeClose).That(withRetry[own], e, "The server closed the stream of %s before the answer, and sent no retry field first.", e.Method())
			}
			delete(withRetry, own)
			delete(unanswered, own)
		}
	},
}

var retryBeforeClose = &harness.Check{
	ID:        "http/retry-before-close",
	Level:     spec.Should,
	Revisions: spec.Only(spec.V20251125),
	Section:   section.HTTPSending,
	Also:      []spec.Section{section.HTTPListening},
	Rule:      "A server that closes the connection of a stream which goes on sends a retry field first.",
	Passes:    "A retry field before the close. A GET stream may be ended at any time, so only a close ahead of an answer is judged.",
	Fix:       "Send retry: with the milliseconds to wait, before you close the connection.",
}

var streamEnds = &harness.Check{
	ID:         "http/stream-ends-after-answer",
	Level:      spec.Should,
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Also:       []spec.Section{section.HTTPReceivingStateless},
	Rule:       "The stream that a POST opens ends once the answer is out.",
	Sends:      "A probe request.",
	Passes:     "The response ends straight after the answer.",
	Fix:        "End the response after you write the answer. Each stream left open holds a connection of the client's.",
	Run: func(c *harness.Conn) {
		reply, streamed := callStreamed(c)
		if !streamed || reply.Answer.HTTP != reply.Request.HTTP {
			c.Untested(reports.NotSeen, "No probe request was answered on an event stream of its own.")
			return
		}
		hasEnded := func() bool {
			return c.Await(func(e *transcript.Event) bool { return e.Kind == transcript.BodyEnd && e.HTTP == reply.Answer.HTTP }, harness.UpTo(probe.Grace/2)) != nil
		}
		if hasEnded() {
			c.Pass()
			return
		}
		c.Probe() // a busy server gets the time that it takes to answer
		c.That(hasEnded(), reply, "The stream of %s was still open %s after its answer.", reply.Answer.Method(), probe.Grace)
	},
}

var streamRelated = &harness.Check{
	ID:         "http/stream-messages-related",
	Level:      spec.Should,
	LevelAt:    spec.LevelIn(spec.Must, spec.Stateless()),
	Revisions:  streamableRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Also:       []spec.Section{section.HTTPReceivingStateless},
	Rule:       "What travels on the stream of a POST concerns the request that opened it. Progress shows this, since it names its request. At 2026-07-28 so does the notice of a change, which only a tool call can bring about.",
	Sends:      "Two probe requests at once, each with a progress token. Tool calls are watched too.",
	Passes:     "Progress comes on the stream of its own request.",
	Fix:        "Send a request's notifications through that request's context, not through the latest stream.",
	Run: func(c *harness.Conn) {
		first := c.SendProbe(harness.Meta("progressToken", "conform-first-stream"))
		second := c.SendProbe(harness.Meta("progressToken", "conform-second-stream"))
		first.Await()
		second.Await()
	},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		tokens := progressTokens{}
		return func(e *transcript.Event) {
			// A subscription has a rule of its own, and the result of a task brings what the task sent.
			if request := tokens.follow(e); request != nil && e.HTTP.Method == http.MethodPost &&
				!slices.Contains([]string{traffic.ListenMethod, "tasks/result"}, e.HTTP.Sent.Message.Method()) {
				w.That(request.HTTP == e.HTTP, e, "Progress on request %s came on the stream of request %s.", request.Message.ID(), e.HTTP.Sent.Message.ID())
			}
			if traffic.IsUnrelatedChange(e) {
				w.WithFix("Send notices of changes on subscriptions alone.").Fail(e, "The server sent %s on the stream of %s, which changes nothing.", e.Method(), e.HTTP.Sent.Method())
			}
		}
	},
}

var primingEvent = &harness.Check{
	ID:         "http/priming-event",
	Level:      spec.Should,
	Revisions:  spec.Only(spec.V20251125),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSending,
	Rule:       "The stream that a POST opens starts with an event that has an id and no data, so that the client can resume it.",
	Passes:     "The first event has an id and empty data. The stream of initialize is exempt, as no revision is agreed yet.",
	Fix:        "Send an id and an empty data field as soon as the stream opens. The official SDKs do once they are given an event store.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		fresh := openStreams{}
		return func(e *transcript.Event) {
			// An event that holds only a retry field may come first.
			if fresh.follow(e); e.SSE == nil || !fresh[e.HTTP] || (e.SSE.ID == "" && !e.SSE.HasData) {
				return
			}
			delete(fresh, e.HTTP)
			if method := e.HTTP.Sent.Message.Method(); carriesRequest(e.HTTP) && method != "initialize" {
				w.That(e.SSE.ID != "" && len(bytes.TrimSpace(e.Raw)) == 0, e, "The stream of %s did not start with an event that has an id and empty data.", method)
			}
		}
	},
}
