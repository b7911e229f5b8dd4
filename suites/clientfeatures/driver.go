package clientfeatures

import (
	"regexp"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// maxRounds is how often a request is retried with answers. A server may lawfully ask for ever.
const maxRounds = 8

// operation is a request in the course of which the server may ask the client for something.
type operation struct {
	subject string
	key     string // tells it from other operations, on any connection
	send    func(*harness.Conn, ...harness.Option) *harness.Pending
	tool    *toolcall.Call // nil for a prompt or a resource
}

// operationRun is what came of an operation.
type operationRun struct {
	operation
	fakeclient.Record
	replies []*transcript.Reply // one for each round
	slow    bool                // the last was not there within the timeout
}

func (r operationRun) last() *transcript.Reply { return r.replies[len(r.replies)-1] }

func (r operationRun) asked(method string) bool {
	return slices.ContainsFunc(r.Requests, func(request fakeclient.Request) bool { return request.Method() == method })
}

// askedAgain reports whether the server repeated the request that got the mutation.
func (r operationRun) askedAgain() bool {
	later := slices.Concat(r.Requests[r.Mutated:], fakeclient.RequestsIn(r.last().Answer))
	return slices.ContainsFunc(later, r.Requests[r.Mutated-1].Repeats)
}

// driver runs operations as one fake client.
type driver struct {
	*harness.Conn
	client   *fakeclient.Client
	timedOut bool // the latest round
	probing  bool // the operations have had their first run
}

func newDriver(c *harness.Conn, capabilities func(spec.Revision) harness.Object) *driver {
	p := fakeclient.New(c.Revision(), capabilities)
	return &driver{Conn: c.AnotherAs(p.Config, harness.Own), client: p}
}

// once sends one round. If the reply is lost, the driver moves to a new connection, so that the other operations still run.
func (s *driver) once(e operation, options ...harness.Option) *transcript.Reply {
	if s.Revision().IsStateless() {
		options = append([]harness.Option{harness.Meta(spec.MetaCapabilities, s.client.Declared)}, options...)
	}
	pending := e.send(s.Conn, options...)
	if !s.probing && e.tool != nil && !probe.EndsInTime(s.Conn, pending) {
		// A tool may take long. That is no reason to try the scenario, and so every tool, again.
		s.timedOut = true
		toolcall.CancelSlow(s.Conn, pending)
		s.reconnect()
		return &transcript.Reply{Request: pending.Request}
	}
	reply := pending.Await()
	// A cancellation would excuse the server, so a request that it dropped or died of gets none.
	if s.timedOut = reply.IsLost() && time.Since(pending.Request.Time) >= s.Options().Timeout; s.timedOut {
		pending.Cancel()
	}
	if reply.IsLost() {
		s.reconnect()
	}
	return reply
}

// reconnect leaves a channel that may be dead or still busy.
func (s *driver) reconnect() {
	if s.Transport() != spec.HTTP {
		s.Conn = s.AnotherAs(s.client.Config, harness.Own)
	}
}

// run answers what the server asks until the operation ends or, in a stateless revision, until the mutation has had its reply.
func (s *driver) run(e operation, mutation fakeclient.Mutation, options ...harness.Option) operationRun {
	s.client.Begin(mutation)
	run := operationRun{operation: e, replies: []*transcript.Reply{s.once(e, options...)}}
	for s.Revision().IsStateless() && traffic.NeedsInput(run.last().Message) && len(run.replies) <= maxRounds && s.client.Recorded().Mutated == 0 {
		answers, complete := s.answersTo(run.last())
		if !complete {
			break
		}
		run.replies = append(run.replies, s.once(e, slices.Concat(options, fakeclient.RetryOf(run.last(), answers))...))
	}
	run.Record = s.client.Recorded()
	run.slow = s.timedOut
	return run
}

// answersTo returns the inputResponses for a round, and whether each request got one.
func (s *driver) answersTo(round *transcript.Reply) (harness.Object, bool) {
	return s.client.AnswerAll(fakeclient.RequestsIn(round.Answer))
}

func toolOperations(c *harness.Conn) (operations []operation) {
	for _, call := range toolcall.Allowed(c) {
		if !call.RequiresTask() || !c.Declares(traffic.TaskCalls) {
			arguments, _ := text.JSON(call.Arguments) // they were parsed or made as JSON
			operations = append(operations, operation{call.Name, call.Name + string(arguments), call.Send, &call})
		}
	}
	return operations
}

// operationChecks are what runOperations judges.
var operationChecks = []*harness.Check{
	missingCapabilityError, missingCapabilityNotToolError, samplingReplyValidated, elicitationRefusalHandled, elicitationAnswerValidated,
	roundAbandoned, roundSurplusIgnored, roundMissingAskedAgain, roundMalformedRefused, roundStateSurvived, roundStateRefused, roundStateBound,
}

// runOperations runs each operation once as the full client, and then probes those in which the server asked for something.
// seen is told of each first run.
func (s *driver) runOperations(list func(*harness.Conn) []operation, seen func(operationRun)) {
	var asking []operationRun
	for _, e := range list(s.Conn) {
		if e.tool != nil && !e.tool.IsCurrent(s.Conn, s.Judge) {
			continue
		}
		run := s.run(e, nil)
		seen(run)
		if run.slow && e.tool != nil {
			const slow = "The tool was still at work when the timeout passed. Raise --timeout, or see that no proxy holds back the server's requests."
			for _, check := range operationChecks {
				s.For(check).About(e.subject+", for a client with capabilities").Untested(reports.Blocked, slow)
			}
		}
		switch {
		case len(run.Requests) == 0 && !traffic.NeedsInput(run.replies[0].Message):
		case e.tool != nil && !e.tool.MayRepeat():
			for _, check := range operationChecks {
				s.For(check).About(e.subject).Untested(reports.NotAllowed, toolcall.NotRepeated)
			}
		default:
			asking = append(asking, run)
		}
	}
	s.probing = true
	for _, control := range asking {
		s.refuseElicitation(control)
	}
	if s.Revision().IsStateless() {
		s.probeRounds(asking)
	}
	for _, control := range asking {
		s.answerInvalidly(control, elicitationAnswerValidated, invalidForm)
		s.answerInvalidly(control, samplingReplyValidated, invalidSample)
	}
	s.runAsLesserClients(list, asking)
}

// marker stands in an answer where the server asked for another type. It shows wherever the server passes it on.
const marker = "918273"

// answerInvalidly gives one request an invalid answer. Only a result that repeats the value proves that it went unchecked.
func (s *driver) answerInvalidly(control operationRun, check *harness.Check, mutation fakeclient.Mutation) {
	fits := slices.ContainsFunc(control.Requests, func(request fakeclient.Request) bool { return mutation(request) != nil })
	if !fits || !traffic.Succeeded(control.last()) || showsMarker(control.last()) {
		return
	}
	run := s.run(control.operation, mutation, harness.Breaking("an answer to the server has the type that was asked for"))
	switch j, reply := s.For(check).About(run.subject), run.last(); {
	case run.Mutated == 0:
	case traffic.Broke(reply):
		j.Fail(reply, "After an answer of the wrong type to %s, the request got %s.", run.Requests[run.Mutated-1].Method(), reply)
	case traffic.Refused(reply) || run.askedAgain():
		j.Pass()
	case traffic.Succeeded(reply) && showsMarker(reply):
		j.Fail(reply, "The server took %s, a value of the wrong type, from the answer to %s and passed it on in a successful result.", marker, run.Requests[run.Mutated-1].Method())
	default:
		j.Untested(reports.NotSeen, "The server neither refused an answer of the wrong type nor showed that it used it.")
	}
}

func showsMarker(reply *transcript.Reply) bool { return markerAlone.Match(reply.Answer.Raw) }

// markerAlone does not match inside a longer number or id.
var markerAlone = regexp.MustCompile(`(^|[^\w.]|\\n)` + marker + `\b`)
