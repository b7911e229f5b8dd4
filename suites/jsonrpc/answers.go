package jsonrpc

import (
	"net/http"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var answerChecks = []*harness.Check{unknownMethod, idEchoed, pipelined, notificationUnanswered, oneAnswer, requestAnswered, largeID, idlessRequest}

var unknownMethod = &harness.Check{
	ID:      "jsonrpc/unknown-method",
	Level:   spec.Must,
	Section: messagesSection,
	Rule:    "A request for a method that the server lacks is answered with an error.",
	Sends:   "A request for conform/no-such-method.",
	Passes:  "Any JSON-RPC error.",
	Fix:     "Make the dispatcher's default case reply with code -32601.",
	Judges:  []*harness.Check{unknownMethodCode},
	Run: func(c *harness.Conn) {
		reply := c.Call(probe.NoSuchMethod, nil)
		if c.Expect(reply).To(harness.BeAnError()) && reply.Err().Get("code").IsInteger() {
			c.For(unknownMethodCode).Expect(reply).To(harness.BeAnError(spec.CodeMethodNotFound))
		}
	},
}

var unknownMethodCode = &harness.Check{
	ID:      "jsonrpc/unknown-method-code",
	Level:   spec.Advice,
	Section: section.ErrorCodes,
	Also:    []spec.Section{messagesSection},
	Rule:    "The error for an unknown method has JSON-RPC's code for that, -32601.",
	Passes:  "Error -32601.",
	Fix:     "Use -32601: clients tell a missing feature from a failure by it.",
}

var idEchoed = &harness.Check{
	ID:      "jsonrpc/id-echoed",
	Level:   spec.Must,
	Section: "basic/index#responses",
	Also:    []spec.Section{"basic/index#result-responses", "basic/index#error-responses", "basic/index#requests"},
	Rule:    "A response has the id of its request, in value and type, whichever string or integer that is.",
	Sends:   `Requests with the ids 0, -7, 2^31, 2^53-1, "", "9001", a long string and one beyond ASCII. It also watches every other response.`,
	Passes:  "Each is answered under the same id.",
	Fix:     "Keep the id as the JSON value that it came as, and test for its presence rather than its truth.",
	Judges:  []*harness.Check{validUTF8},
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(probe.BeAResponse, "There is no control.")
		for _, id := range []any{"conform-1", "9001", 0, "", -7, int64(1) << 31, int64(1)<<53 - 1, strings.Repeat("long-", 50), nonASCII} {
			if id == nonASCII && !takesNonASCII(c) {
				return
			}
			// A response under another id is the watcher's finding.
			if reply := c.Probe(harness.ID(id)); reply.Answer == nil || reply.Answer.Pairing == transcript.WrongID && traffic.IsTransportRefusal(reply.Answer) {
				c.Fail(reply, "The request with the id %s got %s.", reply.Request.Message.ID(), reply)
				return
			}
		}
	},
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if e.IsAnswer() && !traffic.IsTransportRefusal(e) {
			id := e.Message.ID()
			w.That(e.Pairing == transcript.Matched, id, "The request had the id %s, but its response has %s.", e.Request.Message.ID(), id)
		}
	}),
}

const nonASCII = "é \"世界\" \U0001F600"

// takesNonASCII tells a server that cannot read such text anywhere from one that trips over it in an id.
func takesNonASCII(c *harness.Conn) bool {
	const key = "com.example/note"
	isRead := func(reply *transcript.Reply) bool {
		return reply.Answer != nil && reply.Answer.Pairing == transcript.Matched
	}
	if !isRead(c.Probe(harness.Meta(key, "plain"))) {
		return true
	}
	reply := c.Probe(harness.Meta(key, nonASCII))
	if !isRead(reply) {
		c.For(validUTF8).WithFix("Read each message as UTF-8, and count its length in bytes.").
			Fail(reply, "A request with non-ASCII text got %s, while the same in ASCII is answered.", reply)
	}
	return isRead(reply)
}

var largeID = &harness.Check{
	ID:      "jsonrpc/large-id",
	Level:   spec.Advice,
	Section: "basic/index#requests",
	Rule:    "An integer id beyond 2^53 comes back unrounded, or is refused. JSON lets a parser round it, so this is a note.",
	Sends:   "A request with the id 2^53+1, and then another.",
	Passes:  "A response with exactly that id, or a refusal. A request that is dropped leaves it untested.",
	Fix:     "Keep the id as the JSON text that it came as.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		sent := c.SendProbe(harness.ID(int64(1)<<53+1), harness.Breaking("it uses a number that not every parser can hold"))
		// Without the wait for a status, the probe request could overtake it by far.
		if c.Transport() != spec.Stdio && probe.IsTurnedAway(c, sent, c.Options().Timeout/5) && sent.Await().IsRefusal() {
			c.Pass()
			return
		}
		c.Given(c.Probe()).To(harness.BeAnswered())
		// Some servers drop the request, which is not worth a timeout.
		answer := c.Await(func(e *transcript.Event) bool { return e.IsAnswer() && e.Request == sent.Request }, harness.UpTo(probe.LateAnswerTime), harness.Optional())
		if answer == nil {
			c.Untested(reports.NotSeen, "The request was not answered.")
			return
		}
		c.That(answer.Pairing == transcript.Matched || answer.Message.IsError(), answer.Message.ID(),
			"The request had the id %s, but its response has %s.", sent.Request.Message.ID(), answer.Message.ID())
	},
}

var pipelined = &harness.Check{
	ID:      "jsonrpc/pipelined-requests",
	Level:   spec.Must,
	Section: messagesSection,
	Also:    []spec.Section{"basic/index#statelessness"},
	Rule:    "Requests that are sent without waiting for each other are each answered, in any order.",
	Sends:   "Five requests in one write to stdin, or in five POSTs at once.",
	Passes:  "Five responses.",
	Fix:     "Handle every line of a read, not only the first, and keep no single slot for the current request.",
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(probe.BeAResponse, "There is no control.")
		frames := make([][]byte, 5)
		for i := range frames {
			frames[i] = c.Frame(c.Server().ProbeMethod, nil)
		}
		sent, _ := c.WriteTogether(frames, 0)
		for i, request := range sent {
			if !c.Expect(request.Await()).To(probe.BeAResponse, "It was request %d of 5 sent together.", i+1) {
				return
			}
		}
	},
}

var oneAnswer = &harness.Check{
	ID:      "jsonrpc/one-answer",
	Level:   spec.Must,
	Section: "basic/index#responses",
	Also:    []spec.Section{messagesSection},
	Rule:    "The server answers a request once, and sends no response that nothing asked for.",
	Sends:   "Over HTTP, a second client's handshake. It also watches every response.",
	Passes:  "Each response is the first to a request that its client sent.",
	Fix:     "Return after replying, see that a timeout or an error handler does not reply again, and give each client a transport of its own.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		batched := false
		return func(e *transcript.Event) {
			switch {
			case e.Kind == transcript.Sent:
				batched = batched || e.Message.Batch.Exists()
			case e.Kind != transcript.Received:
			case e.IsAnswer():
				w.Pass()
			case e.Pairing == transcript.Duplicate && (e.HTTP == nil || e.HTTP.RequestHeader.Get("Last-Event-ID") == ""):
				w.Fail(e, "The server sent a second response with the id %s, under which it had already answered %s.", e.Message.ID(), e.Method())
			case e.Pairing == transcript.Unasked && !traffic.AnswersNotification(e) && !traffic.IsTransportRefusal(e) && (!batched || !e.Message.IsError()) &&
				(e.Message.IsResult() || e.Message.IsError()):
				w.Fail(e.Message.ID(), "The server sent a response with the id %s, which no request had.", e.Message.ID())
			}
		}
	},
}

var requestAnswered = &harness.Check{
	ID:      "jsonrpc/request-answered",
	Level:   spec.Must,
	Section: messagesSection,
	Also:    []spec.Section{"basic/index#responses", "basic/lifecycle#error-handling"},
	Rule:    "Every well-formed request gets a JSON-RPC response.",
	Passes:  "A result or an error comes within the timeout, also on a second try with nothing else running. A tool call may take longer.",
	Fix:     "Reply on every path, with an error where the handler fails. If the server is only slow, raise --timeout.",
	Judges:  []*harness.Check{answerOnOwnStream},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		cancelled, withRetry := map[string]time.Time{}, map[*transcript.Exchange]bool{}
		// A cancellation does not excuse what the server had dropped before it.
		wasCancelled := func(e *transcript.Event) bool {
			at, found := cancelled[e.Request.Message.ID().Key()]
			return found && (e.ByClient || !e.Time.Before(at))
		}
		return func(e *transcript.Event) {
			if e.SSE != nil && e.SSE.Retry != "" && e.HTTP.Method == http.MethodPost && len(withRetry) < traffic.MaxRemembered {
				withRetry[e.HTTP] = true
			}
			switch {
			case e.Kind == transcript.Sent && e.Method() == "notifications/cancelled":
				cancelled[e.Message.Params().Get("requestId").Key()] = e.Time
			case e.IsAnswer():
				w.About(e.Subject()).Pass()
			case e.Kind != transcript.Unanswered || wasCancelled(e) || e.Request.Message.Batch.Exists():
			case e.Method() == "subscriptions/listen" && e.HTTP != nil && e.HTTP.IsStream():
			case e.Method() == "initialize" && e.HTTP != nil && e.HTTP.Status/100 == 4:
				// A refusal of the version, which the checks of negotiation weigh.
			case withRetry[e.HTTP] && !e.ByClient && !e.Revision.IsStateless():
				// The server meant to go on after the close, and to deliver on the stream is only a SHOULD.
				w.For(answerOnOwnStream).About(e.Subject()).Fail(e, "The server closed the stream of %s with a retry field, and the answer could not be resumed.", e.Method())
			case !e.ByClient:
				w.About(e.Subject()).WithFix("Reply on every path, with an error where the handler fails, and keep the connection.").
					Fail(e, "The server did not answer %s: %s.", e.Subject(), e.Note)
			case !spec.MethodNamed(e.Method()).MayTakeLong:
				w.About(e.Subject()).Fail(e, "The server did not answer %s: %s.", e.Subject(), e.Note)
			}
		}
	},
}

// answerOnOwnStream reports a stream that was closed on purpose, and could not be resumed.
var answerOnOwnStream = harness.Ref("http/answer-on-own-stream")
