package suites

import (
	"regexp"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// maxRounds is how often a request is retried with answers. A server may lawfully ask for ever.
const maxRounds = 8

// errand is a request in the course of which the server may ask the client for something.
type errand struct {
	subject string
	key     string // tells it from other errands, on any connection
	send    func(*harness.Conn, ...harness.Option) *harness.Pending
	tool    *toolCall // nil for a prompt or a resource
}

// errandRun is what came of an errand.
type errandRun struct {
	errand
	askRecord
	replies []*harness.Reply // one for each round
	slow    bool             // the last was not there within the timeout
}

func (r errandRun) last() *harness.Reply { return r.replies[len(r.replies)-1] }

func (r errandRun) asked(method string) bool {
	return slices.ContainsFunc(r.asks, func(ask clientAsk) bool { return ask.method() == method })
}

// askedAgain reports whether the server repeated the ask that got the twist.
func (r errandRun) askedAgain() bool {
	later := slices.Concat(r.asks[r.twisted:], clientAsks(r.last().Answer))
	return slices.ContainsFunc(later, r.asks[r.twisted-1].repeats)
}

// errandSucceeded reports whether a reply is a final result, and no tool's error.
func errandSucceeded(reply *harness.Reply) bool {
	return reply.IsResult() && !needsInput(reply.Message) && !reply.Result().Get("isError").IsTrue()
}

// errandRefused reports whether a reply says no, in the protocol or as a tool's error.
func errandRefused(reply *harness.Reply) bool {
	return reply.IsRefusal() || reply.Result().Get("isError").IsTrue()
}

// errandBroke reports whether the server hung, died, or failed without a JSON-RPC response.
func errandBroke(reply *harness.Reply) bool { return reply.Answer == nil && !reply.IsRefusal() }

// clientStage runs errands as one player.
type clientStage struct {
	*harness.Conn
	player   *player
	timedOut bool // the latest round
	probing  bool // the errands have had their first run
}

func newClientStage(c *harness.Conn, capabilities func(spec.Revision) object) *clientStage {
	p := newPlayer(c.Revision(), capabilities)
	return &clientStage{Conn: c.AnotherAs(p.client, harness.Own), player: p}
}

// once sends one round. If the reply is lost, the stage moves to a new connection, so that the other errands still run.
func (s *clientStage) once(e errand, options ...harness.Option) *harness.Reply {
	if s.Revision().IsStateless() {
		options = append([]harness.Option{harness.Meta(harness.MetaCapabilities, s.player.declared)}, options...)
	}
	pending := e.send(s.Conn, options...)
	if !s.probing && e.tool != nil && !pending.Follow(func(*event) bool { return false }) {
		// A tool may take long. That is no reason to try the scenario, and so every tool, again.
		s.timedOut = true
		giveUpOn(s.Conn, pending)
		s.moveOn()
		return &harness.Reply{Request: pending.Request}
	}
	reply := pending.Await()
	// A cancellation would excuse the server, so a request that it dropped or died of gets none.
	if s.timedOut = reply.IsLost() && time.Since(pending.Request.Time) >= s.Options().Timeout; s.timedOut {
		pending.Cancel()
	}
	if reply.IsLost() {
		s.moveOn()
	}
	return reply
}

// moveOn leaves a channel that may be dead or still busy.
func (s *clientStage) moveOn() {
	if s.Transport() != spec.HTTP {
		s.Conn = s.AnotherAs(s.player.client, harness.Own)
	}
}

// run answers what the server asks until the errand ends or, in a stateless revision, until the twist has had its reply.
func (s *clientStage) run(e errand, twist answerTwist, options ...harness.Option) errandRun {
	s.player.begin(twist)
	run := errandRun{errand: e, replies: []*harness.Reply{s.once(e, options...)}}
	for s.Revision().IsStateless() && needsInput(run.last().Message) && len(run.replies) <= maxRounds && s.player.recorded().twisted == 0 {
		answers, complete := s.answersTo(run.last())
		if !complete {
			break
		}
		run.replies = append(run.replies, s.once(e, slices.Concat(options, retryOf(run.last(), answers))...))
	}
	run.askRecord = s.player.recorded()
	run.slow = s.timedOut
	return run
}

// answersTo returns the inputResponses for a round, and whether each request got one.
func (s *clientStage) answersTo(round *harness.Reply) (object, bool) {
	answers := object{}
	for _, ask := range clientAsks(round.Answer) {
		if answers[ask.key] = s.player.answer(ask)["result"]; answers[ask.key] == nil {
			return nil, false
		}
	}
	return answers, true
}

// retryOf makes a request the retry of a round.
func retryOf(round *harness.Reply, answers object) (options []harness.Option) {
	if round.Result().Get("inputRequests").Exists() {
		options = append(options, harness.Param("inputResponses", answers))
	}
	if state := round.Result().Get("requestState"); state.IsString() {
		options = append(options, harness.Param("requestState", state))
	}
	return options
}

func toolErrands(c *harness.Conn) (errands []errand) {
	for _, call := range allowedCalls(c) {
		if !call.requiresTask() || !c.Declares(taskCalls) {
			arguments, _ := text.JSON(call.arguments) // they were parsed or made as JSON
			errands = append(errands, errand{call.name, call.name + string(arguments), call.send, &call})
		}
	}
	return errands
}

// errandChecks are what playErrands judges.
var errandChecks = checks{
	missingCapabilityError, missingCapabilityNotToolError, samplingReplyValidated, elicitationRefusalHandled, elicitationAnswerValidated,
	roundAbandoned, roundSurplusIgnored, roundMissingAskedAgain, roundMalformedRefused, roundStateSurvived, roundStateRefused, roundStateBound,
}

// playErrands runs each errand once as the whole client, and then probes those in which the server asked for something.
// seen is told of each first run. Those that asked are returned.
func (s *clientStage) playErrands(list func(*harness.Conn) []errand, seen func(errandRun)) (asking []errandRun) {
	for _, e := range list(s.Conn) {
		if e.tool != nil && !e.tool.isCurrent(s.Conn, s.Judge) {
			continue
		}
		run := s.run(e, nil)
		seen(run)
		if run.slow && e.tool != nil {
			const slow = "The tool was still at work when the timeout passed. Raise --timeout, or see that no proxy holds back the server's requests."
			for _, check := range errandChecks {
				s.For(check).About(e.subject+", for a client with capabilities").Untested(reports.Blocked, slow)
			}
		}
		switch {
		case len(run.asks) == 0 && !needsInput(run.replies[0].Message):
		case e.tool != nil && !e.tool.mayProbe():
			for _, check := range errandChecks {
				s.For(check).About(e.subject).Untested(reports.NotAllowed, leftAlone)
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
		s.spoilAnswer(control, elicitationAnswerValidated, misfilledForm)
		s.spoilAnswer(control, samplingReplyValidated, malformedSample)
	}
	s.playLesserClients(list, asking)
	return asking
}

// spoiltMark stands in an answer where the server asked for another type. It shows wherever the server passes it on.
const spoiltMark = "918273"

// spoilAnswer gives one ask an invalid answer. Only a result that repeats the value proves that it went unchecked.
func (s *clientStage) spoilAnswer(control errandRun, check *harness.Check, twist answerTwist) {
	fits := slices.ContainsFunc(control.asks, func(ask clientAsk) bool { return twist(ask) != nil })
	if !fits || !errandSucceeded(control.last()) || showsSpoiltMark(control.last()) {
		return
	}
	run := s.run(control.errand, twist, harness.Breaking("an answer to the server has the type that was asked for"))
	switch j, reply := s.For(check).About(run.subject), run.last(); {
	case run.twisted == 0:
	case errandBroke(reply):
		j.Fail(reply, "After an answer of the wrong type to %s, the request got %s.", run.asks[run.twisted-1].method(), reply)
	case errandRefused(reply) || run.askedAgain():
		j.Pass()
	case errandSucceeded(reply) && showsSpoiltMark(reply):
		j.Fail(reply, "The server took %s, a value of the wrong type, from the answer to %s and passed it on in a successful result.", spoiltMark, run.asks[run.twisted-1].method())
	default:
		j.Untested(reports.NotSeen, "The server neither refused an answer of the wrong type nor showed that it used it.")
	}
}

func showsSpoiltMark(reply *harness.Reply) bool { return spoiltMarkAlone.Match(reply.Answer.Raw) }

// spoiltMarkAlone does not match inside a longer number or id.
var spoiltMarkAlone = regexp.MustCompile(`(^|[^\w.]|\\n)` + spoiltMark + `\b`)
