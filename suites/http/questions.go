package http

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// watchQuestions finds the questions of a call that travel on the GET stream. Nothing in a question names its call, so it
// has to come while just one is open, and that call has to end only after the client has replied.
func watchQuestions(j harness.Judge) func(*transcript.Event, openStreams) {
	var (
		calls    = map[*transcript.Event]bool{}
		question *transcript.Event // on the GET stream, during the one open call
		replied  bool
		// asksUnprompted is set once a question has come that no call can have caused.
		asksUnprompted bool
	)
	return func(e *transcript.Event, open openStreams) {
		switch {
		case e.WantsAnswer() && spec.MethodNamed(e.Method()).ReturnsContent && len(calls) < traffic.MaxRemembered:
			calls[e], question = true, nil
			// A task asks on any stream, and long after its call.
			asksUnprompted = asksUnprompted || e.Message.Params().Get("task").Exists()
		case e.Kind == transcript.Sent && question != nil && e.Message.IsResponse():
			replied = replied || e.Message.ID().Equal(question.Message.ID())
		case e.Kind == transcript.Received && isQuestion(e.Message):
			switch {
			case !isStandalone(e.HTTP):
				if open.has(isStandalone) {
					j.Pass()
				}
			case len(calls) == 0:
				asksUnprompted = true
			case len(calls) == 1 && question == nil:
				question, replied = e, false
			}
		case e.IsAnswer() && calls[e.Request]:
			if delete(calls, e.Request); question != nil && replied && !asksUnprompted {
				j.About(e.Subject()).Fail(question, "During %s the server sent %s on the GET stream, not on the stream of that request. A client without a GET stream never gets it.",
					e.Subject(), question.Method())
			}
			question = nil
		}
	}
}

// isQuestion leaves out roots/list and ping, which servers also send for reasons of their own.
func isQuestion(m transcript.Message) bool {
	return m.IsRequest() && (m.Method() == "elicitation/create" || m.Method() == "sampling/createMessage") && !traffic.RelatedTask(m.Params()).Exists()
}
