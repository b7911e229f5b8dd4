package suites

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/methods"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var httpStreamChecks = checks{
	httpMessageEvents, httpEventsComplete, httpAnswerOnOwnStream, httpStreamEnds, httpStreamRelated, httpPrimingEvent,
	httpEventIDsUnique, httpResumesOwnStream, httpEventIDsTellStream, httpDropIsNoCancel,
}

var httpMessageEvents = &harness.Check{
	ID:         "http/message-events",
	Level:      spec.Advice,
	Transports: onEitherHTTP,
	Section:    "basic/transports#http-with-sse",
	Also:       sections{httpSending, httpReceivingNow},
	Rule:       "On an event stream, messages travel as events of the type message, and such events hold nothing else.",
	Passes:     "Each such event holds JSON-RPC or is empty. An event without a type is a message event.",
	Fix:        "Send each message as a message event. For a keep-alive, write a comment line, which starts with a colon.",
	Watch: each(func(w *harness.Watch, e *event) {
		switch {
		case e.SSE == nil:
		case e.Kind == transcript.Received:
			w.Pass()
		case e.Flaw == transcript.NotAMessage:
			w.Fail(e, "The server sent a message event whose data is not JSON-RPC.")
		case e.Flaw == transcript.OtherEvent && transcript.Frame(event{Raw: e.Raw})[0].Kind == transcript.Received:
			w.Fail(e, "The server sent a JSON-RPC message in an event of the type %q, which clients skip.", e.SSE.Type)
		}
	}),
}

var httpEventsComplete = &harness.Check{
	ID:         "http/events-complete",
	Level:      spec.Must,
	Transports: onEitherHTTP,
	Section:    "basic/transports#http-with-sse",
	Also:       sections{httpSending, httpReceivingNow},
	Rule:       "A message on an event stream is a whole server-sent event, which a blank line ends. By the HTML standard, a client never gets an event without one.",
	Sends:      "A harmless request. It also watches every other stream.",
	Passes:     "The blank line comes before the next message, the end of the stream and the timeout. A notification that ends its stream is exempt.",
	Fix:        `Write "\n\n" after the data.`,
	Run: func(c *harness.Conn) {
		reply, _ := httpCallStreamed(c)
		if reply.Answer == nil || reply.Answer.Flaw != transcript.Unterminated {
			return
		}
		behind := false
		end := c.Await(func(e *event) bool {
			behind = behind || e == reply.Answer
			return behind && e.HTTP == reply.Answer.HTTP && (e.Flaw == transcript.EndedLate || e.Flaw == transcript.NeverEnded || e.Kind == transcript.BodyEnd)
		})
		c.That(end != nil, reply, "No blank line ended the event with the answer to %s within %s, so no client gets it.", reply.Answer.Method(), c.Options().Timeout)
	},
	Watch: func(w *harness.Watch) func(*event) {
		overdue, unended := map[*transcript.Exchange]*event{}, map[*transcript.Exchange]*event{}
		return func(e *event) {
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

var httpAnswerOnOwnStream = &harness.Check{
	ID:         "http/answer-on-own-stream",
	Level:      spec.Should,
	Revisions:  httpSessionRevisions,
	Transports: onHTTP,
	Section:    httpSending,
	Rule:       "The stream that a POST opens stays open until it has delivered the answer. From 2025-11-25 the server may close it after an event id, and deliver the answer when the client resumes.",
	Passes:     "The answer comes on that stream or, where it may, on its resumption.",
	Fix:        "Keep the response open, and write the answer to it.",
	Judges:     checks{httpRetryBeforeClose},
	Watch: func(w *harness.Watch) func(*event) {
		withRetry := map[*transcript.Exchange]bool{}
		return func(e *event) {
			if e.SSE != nil && e.SSE.Retry != "" && len(withRetry) < httpMemory {
				withRetry[e.HTTP] = true
			}
			// An answer on the GET stream is a finding of its own.
			if !e.IsAnswer() || !e.Request.HTTP.IsStream() || httpIsStandalone(e.HTTP) {
				return
			}
			own, resumed := e.Request.HTTP, httpIsResumption(e.HTTP)
			switch {
			case e.HTTP == own:
				w.Pass()
			case !resumed:
				w.Fail(e, "The answer to %s came on the stream of another request.", e.Method())
			case e.Revision < spec.V20251125:
				w.Fail(e, "The server closed the stream of %s before the answer, which came only on resumption.", e.Method())
			default:
				w.Pass()
				w.For(httpRetryBeforeClose).That(withRetry[own], e, "The server closed the stream of %s before the answer, and sent no retry field first.", e.Method())
			}
			delete(withRetry, own)
		}
	},
}

var httpRetryBeforeClose = &harness.Check{
	ID:        "http/retry-before-close",
	Level:     spec.Should,
	Revisions: spec.Only(spec.V20251125),
	Section:   httpSending,
	Also:      sections{httpListening},
	Rule:      "A server that closes the connection of a stream which goes on sends a retry field first.",
	Passes:    "A retry field before the close. A GET stream may be ended at any time, so only a close ahead of an answer is judged.",
	Fix:       "Send retry: with the milliseconds to wait, before you close the connection.",
}

var httpStreamEnds = &harness.Check{
	ID:         "http/stream-ends-after-answer",
	Level:      spec.Should,
	Revisions:  httpRevisions,
	Transports: onHTTP,
	Section:    httpSending,
	Also:       sections{httpReceivingNow},
	Rule:       "The stream that a POST opens ends once the answer is out.",
	Sends:      "A harmless request.",
	Passes:     "The response ends straight after the answer.",
	Fix:        "End the response after you write the answer. Each stream left open holds a connection of the client's.",
	Run: func(c *harness.Conn) {
		reply, streamed := httpCallStreamed(c)
		if !streamed || reply.Answer.HTTP != reply.Request.HTTP {
			c.Untested(reports.NotSeen, "No harmless request was answered on an event stream of its own.")
			return
		}
		hasEnded := func() bool {
			return c.AwaitWithin(httpGrace/2, func(e *event) bool { return e.Kind == transcript.BodyEnd && e.HTTP == reply.Answer.HTTP }) != nil
		}
		if hasEnded() {
			c.Pass()
			return
		}
		c.Fence() // a busy server gets the time that it takes to answer
		c.That(hasEnded(), reply, "The stream of %s was still open %s after its answer.", reply.Answer.Method(), httpGrace)
	},
}

var httpStreamRelated = &harness.Check{
	ID:         "http/stream-messages-related",
	Level:      spec.Should,
	LevelAt:    levelIn(spec.Must, spec.Stateless()),
	Revisions:  httpRevisions,
	Transports: onHTTP,
	Section:    httpSending,
	Also:       sections{httpReceivingNow},
	Rule:       "What travels on the stream of a POST concerns the request that opened it. Progress shows this, since it names its request. At 2026-07-28 so does the notice of a change, which only a tool call can bring about.",
	Sends:      "Two harmless requests at once, each with a progress token. Tool calls are watched too.",
	Passes:     "Progress comes on the stream of its own request.",
	Fix:        "Send a request's notifications through that request's context, not through the latest stream.",
	Run: func(c *harness.Conn) {
		first := c.Send(c.Server().Harmless, nil, harness.Meta("progressToken", "conform-first-stream"))
		second := c.Send(c.Server().Harmless, nil, harness.Meta("progressToken", "conform-second-stream"))
		first.Await()
		second.Await()
	},
	Watch: func(w *harness.Watch) func(*event) {
		tokens := httpTokens{}
		return func(e *event) {
			// A subscription has a rule of its own, and the result of a task brings what the task sent.
			if request := tokens.follow(e); request != nil && e.HTTP.Method == http.MethodPost &&
				!slices.Contains([]string{listenMethod, "tasks/result"}, e.HTTP.Sent.Message.Method()) {
				w.That(request.HTTP == e.HTTP, e, "Progress on request %s came on the stream of request %s.", request.Message.ID(), e.HTTP.Sent.Message.ID())
			}
			if httpIsUnrelatedChange(e) {
				w.WithFix("Send notices of changes on subscriptions alone.").Fail(e, "The server sent %s on the stream of %s, which changes nothing.", e.Method(), e.HTTP.Sent.Method())
			}
		}
	},
}

// httpIsUnrelatedChange reports whether a stateless server announces a change on the stream of a request that only reads.
func httpIsUnrelatedChange(e *event) bool {
	return e.Kind == transcript.Received && e.Revision.IsStateless() && e.HTTP != nil && listenKinds[e.Message.Method()] != "" &&
		e.HTTP.Sent.Message.IsRequest() && (methods.IsFeatureList(e.HTTP.Sent.Method()) || slices.Contains([]string{
		"server/discover", "resources/templates/list", "resources/read", "prompts/get", "completion/complete",
	}, e.HTTP.Sent.Method()))
}

var httpPrimingEvent = &harness.Check{
	ID:         "http/priming-event",
	Level:      spec.Should,
	Revisions:  spec.Only(spec.V20251125),
	Transports: onHTTP,
	Section:    httpSending,
	Rule:       "The stream that a POST opens starts with an event that has an id and no data, so that the client can resume it.",
	Passes:     "The first event has an id and empty data. The stream of initialize is exempt, as no revision is agreed yet.",
	Fix:        "Send an id and an empty data field as soon as the stream opens. The official SDKs do once they are given an event store.",
	Watch: func(w *harness.Watch) func(*event) {
		fresh := httpOpenStreams{}
		return func(e *event) {
			// An event that holds only a retry field may come first.
			if fresh.follow(e); e.SSE == nil || !fresh[e.HTTP] || (e.SSE.ID == "" && !e.SSE.HasData) {
				return
			}
			delete(fresh, e.HTTP)
			if method := e.HTTP.Sent.Message.Method(); httpCarriesRequest(e.HTTP) && method != "initialize" {
				w.That(e.SSE.ID != "" && len(bytes.TrimSpace(e.Raw)) == 0, e, "The stream of %s did not start with an event that has an id and empty data.", method)
			}
		}
	},
}

var httpEventIDsUnique = &harness.Check{
	ID:         "http/event-ids-unique",
	Level:      spec.Must,
	Revisions:  httpSessionRevisions,
	Transports: onHTTP,
	Section:    httpResumability,
	Rule:       "No two events share an id, across all the streams of a session or, without sessions, of a client.",
	Passes:     "Every id is new, unless its event is being replayed.",
	Fix:        "Put the stream's own id into each event id, or count across the session. Or send no ids, if you do not resume streams.",
	Watch: func(w *harness.Watch) func(*event) {
		type use struct {
			stream *transcript.Exchange
			data   [sha256.Size]byte
		}
		seen := map[[sha256.Size]byte]use{}
		var last *transcript.SSE // the messages of a batch share one event
		return func(e *event) {
			if e.SSE == nil || e.SSE.ID == "" || e.SSE == last {
				return
			}
			last = e.SSE
			x := e.HTTP
			key, now := sha256.Sum256([]byte(httpSessionOf(x)+"\n"+e.SSE.ID)), use{x, sha256.Sum256(e.Raw)}
			earlier, taken := seen[key]
			if !taken && len(seen) < httpMemory {
				seen[key] = now
			}
			// An event without data may only restate how far its stream has come.
			continues := taken && (earlier.stream == x || httpIsResumption(x) || (x.Method == http.MethodGet && earlier.stream.Method == http.MethodGet))
			repeats := continues && (len(e.Raw) == 0 || (earlier.data == now.data && earlier.stream != x))
			w.That(!taken || repeats, e, "The server gave the event id %q to a second event.", e.SSE.ID)
		}
	},
}

const httpReplayGrace = 250 * time.Millisecond

var httpResumesOwnStream = &harness.Check{
	ID:         "http/resumes-own-stream",
	Level:      spec.Must,
	Revisions:  httpSessionRevisions,
	Transports: onHTTP,
	Section:    httpResumability,
	Rule:       "Resuming a stream never replays the messages of another.",
	Sends:      "Two harmless requests, or two allowed tool calls, then a GET whose Last-Event-ID is the first id on the earlier stream.",
	Passes:     "The later request's answer is not replayed. A server need not resume at all.",
	Fix:        "Store events by stream, and replay only from the stream that the id belongs to.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		first, streamed := httpCallStreamed(c)
		switch {
		case streamed:
			point, hasID := httpResumePointOf(c, first) // the answer itself may be a long list, and is not held on to
			if !hasID {
				c.Skip("The server gives its events no ids.")
				return
			}
			c.Given(c.Call(point.asked.Method(), nil)).To(harness.BeAnswered())
			point.judge(c, c.Judge)
		case !c.Declares("tools"):
			c.Skip("The server answers with JSON, not with event streams.")
		case c.Options().Calls.AllowsAny():
			c.Untested(reports.NotSeen, "No two requests were answered on event streams with ids.")
		default:
			c.Untested(reports.NotAllowed, "The server answers harmless requests with JSON. Its tool calls may stream: allow some with --call-tools.")
		}
	},
}

// httpResumePoint is the first event id on the stream of a request.
type httpResumePoint struct {
	asked   transcript.Message
	eventID string
	session string // the only one in which the id means this event
}

func httpResumePointOf(c *harness.Conn, reply *harness.Reply) (point httpResumePoint, found bool) {
	first := c.Observe(0, func(e *event) bool { return e.HTTP == reply.Request.HTTP && e.SSE != nil && e.SSE.ID != "" })
	if first == nil {
		return point, false
	}
	return httpResumePoint{reply.Request.Message, first.SSE.ID, c.SessionID()}, true
}

// judge resumes the stream, after a later one of the session has had its answer.
func (p httpResumePoint) judge(c *harness.Conn, j harness.Judge) {
	if c.SessionID() != p.session {
		j.Untested(reports.NotSeen, "The server ended the session before its stream could be resumed.")
		return
	}
	resumed := httpGet(c, harness.Header(httpResumeHeader, p.eventID), harness.Breaking("resumes a stream whose answer has come"))
	if resumed == nil || !httpIsServed(resumed) {
		j.Skip("The server does not resume a stream that has ended.")
		return
	}
	x := resumed.Request.HTTP
	// A store of events may lag behind the headers. Once it has begun, the rest comes at once.
	c.Observe(httpReplayGrace, func(e *event) bool {
		return e.HTTP == x && (e.Kind == transcript.Received || e.Kind == transcript.BodyEnd)
	})
	c.Fence()
	foreign := func(e *event) bool {
		// An id that no request had is a finding of its own.
		return e.HTTP == x && e.Pairing == transcript.Duplicate && !e.Message.ID().Equal(p.asked.ID())
	}
	if replayed := c.Observe(0, foreign); replayed != nil && replayed.HTTP.RequestHeader.Get("Mcp-Session-Id") == p.session {
		j.Fail(replayed, "Resuming the stream of request %s replayed the answer to request %s.", p.asked.ID(), replayed.Message.ID())
		return
	}
	j.Pass()
}

// noteStream keeps the first call of a session that could be resumed, and whether a later one streamed too.
func (t *toolTour) noteStream(reply *harness.Reply) {
	if t.Transport() != spec.HTTP || t.resumable == 2 || reply.Answer == nil || reply.Answer.SSE == nil {
		return
	}
	if point, found := httpResumePointOf(t.Conn, reply); found {
		if t.resumable++; t.resumable == 1 {
			t.resumePoint = point
		}
	}
}

// probeResumption makes no further call. It breaks a client's rule, so it comes last.
func (t *toolTour) probeResumption() {
	if t.resumable == 2 && !t.unfit && callWants(t.Conn, httpResumesOwnStream) {
		t.resumePoint.judge(t.Conn, t.For(httpResumesOwnStream))
	}
}

var httpEventIDsTellStream = &harness.Check{
	ID:         "http/event-ids-tell-stream",
	Level:      spec.Should,
	Revisions:  spec.Only(spec.V20251125),
	Transports: onHTTP,
	Section:    httpResumability,
	Rule:       "An event id lets the server tell which stream the event was on.",
	Unchecked:  "Event ids are opaque to a client. What this rule is for is judged by http/resumes-own-stream.",
}

var httpDropIsNoCancel = &harness.Check{
	ID:         "http/disconnect-is-no-cancellation",
	Level:      spec.Should,
	Revisions:  httpSessionRevisions,
	Transports: onHTTP,
	Section:    httpSending,
	Rule:       "A dropped connection does not cancel its request.",
	Unchecked:  "A server need not deliver an answer after the drop, so only the side effects of a known slow tool could show whether the work went on.",
}

func httpSessionOf(x *transcript.Exchange) string {
	if id := x.RequestHeader.Get(httpSessionHeader); id != "" {
		return id
	}
	return x.Header.Get(httpSessionHeader)
}
