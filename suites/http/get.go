package http

import (
	"net/http"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var getChecks = []*harness.Check{getStream, getNoAnswers, noBroadcast}

var getStream = &harness.Check{
	ID:         "http/get-stream-or-405",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPListening,
	Also:       []spec.Section{"basic/transports#streamable-http"},
	Rule:       "A GET of the endpoint opens an event stream, or gets status 405.",
	Sends:      "A GET that accepts text/event-stream, in a fresh session.",
	Passes:     "An event stream, which may stay silent or close at once, or HTTP 405.",
	Fix:        "If you offer no stream, answer GET with 405. Any other answer sends clients into a loop of reconnecting.",
	Judges:     []*harness.Check{endedSession},
	Start:      harness.Own,
	Run: func(c *harness.Conn) {
		reply := probe.Get(c)
		switch {
		case reply == nil:
			c.Untested(reports.NotSeen, "The server held back the head of its response, as it may until the first event.")
		case reply.Status == http.StatusConflict:
			c.Untested(reports.Blocked, "The server would not grant this client a stream: the GET got %s.", reply)
		case reply.Status == http.StatusMethodNotAllowed:
			c.PassWith("The server offers no GET stream.")
		case c.That(!reply.IsLost() && isStandalone(reply.Request.HTTP), reply, "The GET got %s, which is neither an event stream nor 405.", reply):
			// Traffic beside the open stream, for the watchers of what goes where.
			c.Probe(harness.Meta("progressToken", "conform-beside-get"))
			if list := probe.OrdinaryRequest(c); list != c.Server().ProbeMethod {
				c.Call(list, nil)
			}
		}
		if control := c.Probe(); c.SessionID() != "" {
			endSession(c, control)
		}
	},
}

var getNoAnswers = &harness.Check{
	ID:         "http/get-carries-no-answers",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPListening,
	Rule:       "The GET stream carries no responses, unless it resumes the stream of a request.",
	Passes:     "While a GET stream is open, each answer comes in the response to its POST.",
	Fix:        "Write each answer to the POST that asked. Only HTTP+SSE answers on the GET stream.",
	Judges:     []*harness.Check{getUnrelated},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		open, tokens, followQuestions := openStreams{}, progressTokens{}, watchQuestions(w.For(getUnrelated))
		return func(e *transcript.Event) {
			open.follow(e)
			followQuestions(e, open)
			request := tokens.follow(e)
			if e.Kind != transcript.Received || !open.has(isStandalone) {
				return
			}
			elsewhere := !isStandalone(e.HTTP)
			switch {
			case e.Message.IsResponse():
				w.That(elsewhere, e, "The server sent the response with the id %s on the GET stream.", e.Message.ID())
			case request != nil:
				w.For(getUnrelated).That(elsewhere, e, "Progress on %s came on the GET stream, not on the stream of that request.", request.Method())
			}
		}
	},
}

var getUnrelated = &harness.Check{
	ID:      "http/get-messages-unrelated",
	Level:   spec.Should,
	Section: section.HTTPListening,
	Rule:    "What travels on the GET stream does not concern a running request. Progress shows this, since it names its request. So does an elicitation or a sampling request that a call waits for.",
	Passes:  "While a GET stream is open, these come on the stream of their request. Tasks are exempt.",
	Fix:     "Send a request's notifications and questions through that request's context, so that they go on its own stream.",
}

var noBroadcast = &harness.Check{
	ID:         "http/no-broadcast",
	Level:      spec.Must,
	Revisions:  sessionRevisions,
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports#multiple-connections",
	Rule:       "With several streams open, each message goes on one of them alone.",
	Passes:     "No request or answer of the server's comes on two streams. Two equal notifications may be two messages, and prove nothing.",
	Fix:        "Pick one stream for each message, and do not loop over all that are open.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		open, streamOf := openStreams{}, map[[2]string]*transcript.Exchange{}
		return func(e *transcript.Event) {
			open.follow(e)
			if e.Kind == transcript.Sent && e.Message.IsRequest() {
				delete(streamOf, [2]string{"", e.Message.ID().Key()}) // the client may use an id again
			}
			// An answer on the GET stream is a finding of its own.
			isAnswer := (e.IsAnswer() || e.Pairing == transcript.Duplicate) && e.Message.ID().Equal(e.Request.Message.ID()) && !isStandalone(e.HTTP)
			if e.Kind != transcript.Received || isResumption(e.HTTP) || (!isAnswer && !e.Message.IsRequest()) {
				return
			}
			key := [2]string{e.Message.Method(), e.Message.ID().Key()}
			earlier := streamOf[key]
			if len(streamOf) < traffic.MaxRemembered && len(key[0])+len(key[1]) < 200 {
				streamOf[key] = e.HTTP
			}
			// A request with the same id is a new one after the first one's stream has ended, and on another POST,
			// where that end may only be late in coming.
			copied := earlier != nil && earlier != e.HTTP && (isAnswer || (open[earlier] && (isStandalone(earlier) || isStandalone(e.HTTP))))
			// Whether the stream of an earlier POST is still open is a matter of chance, so only a GET makes a pass.
			if copied || open.has(func(x *transcript.Exchange) bool { return x != e.HTTP && isStandalone(x) }) {
				w.That(!copied, e, "The server sent the message with the id %s on two streams.", e.Message.ID())
			}
		}
	},
}
