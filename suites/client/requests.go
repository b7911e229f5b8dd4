package client

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var requestChecks = []*harness.Check{idsUnique, tokensUnique, cancelsOwn, cancelsTasks}

const cancellation = "notifications/cancelled"

var idsUnique = &harness.Check{
	ID:      "client/request-ids-unique",
	Level:   spec.Must,
	Section: "basic/index#requests",
	Rule:    "The client uses no request id twice in a session. From 2026-07-28, it only must not use that of a request which is still open.",
	Passes:  "Each id is new. A request that HTTP has turned away, as with a redirect or a 401, may be sent again.",
	Fix:     "Count the ids up.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		used := ids{}
		return func(e *transcript.Event) {
			for _, request := range turnedAway(e) {
				if request.IsRequest() {
					used.remove(request.ID())
				}
			}
			switch id := e.Message.ID(); {
			case w.IsPartial():
			case isRequest(e) && traffic.IsIDOrToken(id):
				w.That(!used.has(id), id, "The client gave %s the id %s, which it had used before.", e.Message.Get("method"), id)
				used.add(id)
			case e.IsAnswer() && (e.Revision.IsStateless() || (e.Method() == "initialize" && e.Message.IsError())):
				used.remove(e.Request.Message.ID())
			case isMessage(e) && e.Revision.IsStateless() && e.Method() == cancellation:
				used.remove(e.Message.Params().Get("requestId"))
			}
		}
	},
}

var tokensUnique = &harness.Check{
	ID:      "client/progress-tokens-unique",
	Level:   spec.Must,
	Section: "basic/utilities/progress#progress-flow",
	Also:    []spec.Section{"basic/patterns/progress#progress-flow"},
	Rule:    "No two of the client's active requests have the same progress token.",
	Passes:  "A token comes again only after its request was answered, cancelled or dropped.",
	Fix:     "Use the request's id as its token.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		active, tokenOf := ids{}, map[traffic.Digest]transcript.Value{}
		end := func(id transcript.Value) {
			active.remove(tokenOf[traffic.DigestOf(id.Key())])
			delete(tokenOf, traffic.DigestOf(id.Key()))
		}
		return func(e *transcript.Event) {
			for _, request := range turnedAway(e) {
				if request.IsRequest() {
					end(request.ID())
				}
			}
			switch {
			case w.IsPartial():
			case isRequest(e) && traffic.IsIDOrToken(traffic.ProgressTokenOf(e)) && len(tokenOf) < traffic.MaxRemembered:
				token := traffic.ProgressTokenOf(e)
				w.That(!active.has(token), token, "The client gave %s the progress token %s, which an active request has.", e.Message.Get("method"), token)
				active.add(token)
				tokenOf[traffic.DigestOf(e.Message.ID().Key())] = token
			case e.IsAnswer(), e.Kind == transcript.Unanswered:
				end(e.Request.Message.ID())
			case isMessage(e) && e.Method() == cancellation:
				end(e.Message.Params().Get("requestId"))
			}
		}
	},
}

var cancelsOwn = &harness.Check{
	ID:      "client/cancels-own-requests",
	Level:   spec.Must,
	Section: "basic/utilities/cancellation#behavior-requirements",
	Also:    []spec.Section{"basic/patterns/cancellation#behavior-requirements"},
	Rule:    "The client cancels only requests that it has sent, and never initialize.",
	Passes:  "Each cancellation names an earlier request, answered or not. Over HTTP it may overtake its request, so an unknown id is not judged there.",
	Fix:     "Give the request's id, with its type. To give up on initialize, close the connection.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		sent, knowsAll := ids{}, w.Transport() == spec.Stdio
		var initialize transcript.Value
		return func(e *transcript.Event) {
			switch id := e.Message.Params().Get("requestId"); {
			case w.IsPartial():
			case e.Kind == transcript.Sent && e.Message.IsRequest():
				if knowsAll = sent.add(e.Message.ID()) && knowsAll; e.Method() == "initialize" {
					initialize = e.Message.ID()
				} else if e.Message.ID().Equal(initialize) {
					initialize = transcript.Value{}
				}
			case !isMessage(e) || e.Method() != cancellation || !traffic.IsIDOrToken(id):
			case id.Equal(initialize):
				w.Fail(id, "The client cancelled initialize.")
			case sent.has(id) || knowsAll:
				w.That(sent.has(id), id, "The client cancelled the request %s, which it never sent.", id)
			}
		}
	},
}

var cancelsTasks = &harness.Check{
	ID:        "client/cancels-tasks-as-tasks",
	Level:     spec.Must,
	Revisions: spec.Only(spec.V20251125),
	Section:   "basic/utilities/cancellation#behavior-requirements",
	Rule:      "The client cancels a request that asks for a task with tasks/cancel, and not with notifications/cancelled.",
	Passes:    "No such notification names a request that has created a task. Until then the client has no task id, and is not judged.",
	Fix:       "Send tasks/cancel with the task's id.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		tasks := ids{}
		return func(e *transcript.Event) {
			switch id := e.Message.Params().Get("requestId"); {
			case w.IsPartial():
			case e.IsAnswer() && e.Request.Message.Params().Has("task") && e.Message.Result().Get("task").Has("taskId"):
				tasks.add(e.Request.Message.ID())
			case isRequest(e) && e.Method() == "tasks/cancel":
				w.Pass()
			case isMessage(e) && e.Method() == cancellation && tasks.has(id):
				w.Fail(id, "The client sent %s for the request %s, which runs as a task.", cancellation, id)
			}
		}
	},
}
