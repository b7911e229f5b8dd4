package client

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var answerChecks = []*harness.Check{answersMatch, pingAnswered, featuresDeclared}

// maxQuestions bounds the open requests of a server that are remembered.
const maxQuestions = 256

// questions holds the server's requests that the client has not answered. The zero value has none.
type questions struct {
	open []*transcript.Event
	// answering holds the request that each POST answers, until HTTP has taken or refused that.
	answering map[*transcript.Exchange][]*transcript.Event
	// mayLack is set once the client may have seen a request that is not among them.
	mayLack bool
}

// follow returns the request that an event answers, or nil.
func (q *questions) follow(e *transcript.Event) *transcript.Event {
	switch {
	case e.Kind == transcript.Received && e.Message.IsRequest():
		if q.open = append(q.open, e); len(q.open) > maxQuestions {
			q.open, q.mayLack = slices.Delete(q.open, 0, 1), true
		}
	case e.Message.ID().Exists() && (e.Kind == transcript.Noise || (e.Kind == transcript.Received && !e.Message.Result().Exists() && !e.Message.Err().Exists())):
		q.mayLack = true
	case e.Kind == transcript.Status, e.Kind == transcript.BodyEnd:
		if turnedAway(e) != nil {
			q.open = append(q.open, q.answering[e.HTTP]...)
		}
		delete(q.answering, e.HTTP)
	case isAnswer(e):
		return q.answer(e)
	}
	return nil
}

func (q *questions) forget(id transcript.Value) {
	q.open = slices.DeleteFunc(q.open, func(request *transcript.Event) bool { return request.Message.ID().Equal(id) })
}

func (q *questions) answer(e *transcript.Event) *transcript.Event {
	i := slices.IndexFunc(q.open, func(request *transcript.Event) bool { return request.Message.ID().Equal(e.Message.ID()) })
	if i < 0 {
		return nil
	}
	request := q.open[i]
	if q.open = slices.Delete(q.open, i, i+1); e.HTTP != nil {
		if q.answering == nil {
			q.answering = map[*transcript.Exchange][]*transcript.Event{}
		}
		q.answering[e.HTTP] = append(q.answering[e.HTTP], request)
	}
	return request
}

var answersMatch = &harness.Check{
	ID:        "client/answers-match-requests",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "basic/index#responses",
	Also:      []spec.Section{"basic/index#notifications"},
	Rule:      "Each response of the client's is the first to a request of the server's, and has that request's id.",
	Passes:    "The id is that of an open request, in type and value. An error may have none.",
	Fix:       "Copy the id unchanged, answer once, and do not answer notifications.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var asked questions
		return func(e *transcript.Event) {
			switch question, id := asked.follow(e), e.Message.ID(); {
			case question != nil:
				w.Pass()
			case !isAnswer(e) || w.IsPartial() || asked.mayLack:
			case e.Message.IsError() && (!id.Exists() || id.IsNull()): // it may be about output that could not be read
			default:
				w.Fail(id, "The client sent a response with the id %s, which no open request of the server's has.", id)
			}
		}
	},
}

var pingAnswered = &harness.Check{
	ID:        "client/ping-answered",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "basic/utilities/ping#behavior-requirements",
	Rule:      "The client answers a ping promptly with an empty result.",
	Passes:    "A result with nothing but _meta. A ping without an answer fails only if the client was still sending requests --timeout later.",
	Fix:       "Answer ping with {} in the loop that reads the server's messages.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var asked questions
		var active time.Time // when the client last had an answer to a request that it had sent
		return func(e *transcript.Event) {
			switch question := asked.follow(e); {
			case question != nil && question.Method() == "ping":
				// One answer is enough, even if HTTP refuses it or a resumed stream has repeated the ping.
				asked.forget(e.Message.ID())
				delete(asked.answering, e.HTTP)
				result := e.Message.Result()
				isEmpty := result.Len() == 0 || (result.Len() == 1 && result.Get("_meta").Exists())
				w.That(e.Message.IsResult() && isEmpty, e, "The client answered ping with %s.", &transcript.Reply{Message: e.Message})
			case e.IsAnswer():
				active = e.Request.Time
			case e.Kind == transcript.BodyEnd && e.Note != "": // the client may not have read the stream to its end
				asked.open = slices.DeleteFunc(asked.open, func(request *transcript.Event) bool { return request.HTTP == e.HTTP })
			case e.Kind == transcript.Received && e.Method() == cancellation:
				asked.forget(e.Message.Params().Get("requestId"))
			case e.Kind == transcript.Closed && !w.IsPartial():
				for _, request := range asked.open {
					if request.Method() == "ping" && traffic.IsIDOrToken(request.Message.ID()) && request.Flaw == "" && active.Sub(request.Time) >= w.Timeout() {
						w.Fail(request, "The client never answered this ping, though it was still sending requests %s later.", active.Sub(request.Time).Round(time.Second))
					}
				}
			}
		}
	},
}

// featureOf gives the capability that a client needs to serve each request.
var featureOf = map[string]string{"roots/list": "roots", "sampling/createMessage": "sampling", "elicitation/create": "elicitation"}

var featuresDeclared = &harness.Check{
	ID:        "client/features-declared",
	Level:     spec.Must,
	Revisions: spec.Handshake(),
	Section:   "client/sampling#capabilities",
	Also:      []spec.Section{"client/roots#capabilities", "client/elicitation#capabilities"},
	Rule:      "A client that supports sampling, roots or elicitation declares that in initialize.",
	Passes:    "It has declared the capability of each request that it serves. An error, an empty list of roots and a declined elicitation need none.",
	Fix:       "Declare the capability, or answer with error -32601.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		var asked questions
		return func(e *transcript.Event) {
			question := asked.follow(e)
			if question == nil || featureOf[question.Method()] == "" || !e.Message.IsResult() || w.IsPartial() {
				return
			}
			feature, result, declared := featureOf[question.Method()], e.Message.Result(), w.ClientCapabilities(e)
			serves := feature == "sampling" || result.Get("roots").Len() > 0 || (result.Get("action").Text() == "accept" && e.Revision >= spec.V20250618)
			if serves && declared.IsObject() {
				w.About(feature).That(declared.Get(feature).Exists(), e, "The client served %s, but does not declare %s.", question.Method(), feature)
			}
		}
	},
}
