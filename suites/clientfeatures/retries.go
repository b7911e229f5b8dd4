package clientfeatures

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// roundCheck fills in what the probes of rounds have in common.
func roundCheck(check harness.Check) *harness.Check {
	check.Revisions, check.CallsTools = spec.Stateless(), true
	return &check
}

var (
	roundAbandoned = roundCheck(harness.Check{
		ID: "mrtr/abandoned-round-harmless", Level: spec.Must, Section: roundRules,
		Rule:   "The server does not count on the client to answer inputRequests, or to retry at all.",
		Sends:  "A request that gets input_required and is left at that, and then a probe request.",
		Passes: "The probe request is served as before.",
		Fix:    "End the request with the input_required result. Keep what the retry needs in requestState, and hold no lock for it.",
	})
	roundSurplusIgnored = roundCheck(harness.Check{
		ID: "mrtr/surplus-answers-ignored", Level: spec.Should, Section: "basic/patterns/mrtr#error-handling",
		Rule:   "Entries of inputResponses that the server did not ask for are ignored.",
		Sends:  "A retry with valid answers, and one more under a key of our own.",
		Passes: "The request goes on as it does without that entry.",
		Fix:    "Look up the keys that you need, and leave the rest.",
	})
	roundMissingAskedAgain = roundCheck(harness.Check{
		ID: "mrtr/missing-answer-asked-again", Level: spec.Should, Section: "basic/patterns/mrtr#error-handling",
		Rule:   "If a retry lacks an answer that the server needs, it asks again.",
		Sends:  "A retry with empty inputResponses.",
		Passes: "input_required, or a result that does without the answer.",
		Fix:    "Answer with input_required for what is still missing, in place of an error.",
	})
	roundMalformedRefused = roundCheck(harness.Check{
		ID: "mrtr/malformed-answers-refused", Level: spec.Should, Section: "basic/patterns/mrtr#error-handling",
		Rule:   "inputResponses is validated, and a malformed one gets a JSON-RPC error.",
		Sends:  "A retry whose inputResponses is a string.",
		Passes: "A JSON-RPC error, or the same question again.",
		Fix:    "Validate inputResponses before the handler runs, and answer with -32602.",
	})
	roundStateSurvived = roundCheck(harness.Check{
		ID: "mrtr/altered-state-survived", Level: spec.Must, Section: roundRules,
		Also:   []spec.Section{"basic/patterns/mrtr#security-considerations"},
		Rule:   "requestState is treated as input that anybody may have written.",
		Sends:  "A retry with one character of requestState changed.",
		Passes: "Any response. The server does not hang, exit, or fail without one.",
		Fix:    "Verify requestState before decoding it, and turn any failure into an error response.",
	})
	roundStateRefused = roundCheck(harness.Check{
		ID: "mrtr/altered-state-refused", Level: spec.Advice, Section: roundRules,
		Rule:   "Altered requestState is refused. That is a duty where the state bears on access or business logic, which only the server's author knows.",
		Sends:  "A retry with one character of requestState changed.",
		Passes: "An error, or the same question again.",
		Fix:    "Seal requestState with an HMAC or AEAD, unless changing it can do nothing worse than fail the request.",
	})
	roundStateBound = roundCheck(harness.Check{
		ID: "mrtr/state-bound-to-request", Level: spec.Should, Section: roundRules,
		Rule:   "Protected requestState is good only for the request that it was issued for.",
		Sends:  "The retry of one request with the requestState of another, where both refuse altered state.",
		Passes: "An error, or the same question again.",
		Fix:    "Seal the method and a digest of the parameters into requestState, and compare them on the retry.",
	})
)

// roundMovedOn reports whether the reply to a retry is a success, or asks only for new things.
func roundMovedOn(round, reply *transcript.Reply) bool {
	before, after := fakeclient.RequestsIn(round.Answer), fakeclient.RequestsIn(reply.Answer)
	isRepeated := func(request fakeclient.Request) bool { return slices.ContainsFunc(before, request.Repeats) }
	return traffic.Succeeded(reply) || (len(after) > 0 && len(after) <= fakeclient.MaxRequests && !slices.ContainsFunc(after, isRepeated))
}

// probeRounds changes the first retry of each operation in one way at a time. A valid retry is the control.
func (s *driver) probeRounds(asking []operationRun) {
	if len(asking) > 0 && s.Probe().IsResult() && traffic.NeedsInput(s.once(asking[0].operation).Message) {
		after := s.Probe()
		s.For(roundAbandoned).About(asking[0].subject).That(after.IsResult(), after, "While a round was left unanswered, %s got %s.", after.Request.Method(), after)
	}
	var guarded []operationRun
	for _, control := range asking {
		if len(control.replies) < 2 || !roundMovedOn(control.replies[0], control.replies[1]) {
			for _, check := range []*harness.Check{roundSurplusIgnored, roundMissingAskedAgain, roundMalformedRefused, roundStateSurvived, roundStateRefused} {
				s.For(check).About(control.subject).Untested(reports.Blocked, "Valid answers did not take the request past its first round, so there is no control: it got %s.", control.last())
			}
			continue
		}
		if len(fakeclient.RequestsIn(control.replies[0].Answer)) > 0 {
			s.probeAnswers(control)
		}
		if control.replies[0].Result().Get("requestState").Text() != "" && s.refusesAlteredState(control) {
			guarded = append(guarded, control)
		}
	}
	for i := 1; i < len(guarded); i++ {
		s.swapState(guarded[i-1], guarded[i])
	}
}

// retryWith opens a fresh round, since state may be good for one use, and retries it with what change adds to a valid retry.
// The reply is nil if the server no longer asks.
func (s *driver) retryWith(e operation, change func(round *transcript.Reply, answers harness.Object) []harness.Option) (round, reply *transcript.Reply) {
	s.client.Begin(nil)
	round = s.once(e)
	answers, complete := s.answersTo(round)
	if !traffic.NeedsInput(round.Message) || !complete {
		return round, nil
	}
	return round, s.once(e, append(fakeclient.RetryOf(round, answers), change(round, answers)...)...)
}

// stillWorks repeats the control, so that a failure is not blamed on a probe when the earlier calls caused it.
func (s *driver) stillWorks(e operation) bool {
	round, reply := s.retryWith(e, func(*transcript.Reply, harness.Object) []harness.Option { return nil })
	return reply != nil && roundMovedOn(round, reply)
}

func (s *driver) probeAnswers(control operationRun) {
	probe := func(check *harness.Check, what string, change func(answers harness.Object) []harness.Option, holds func(round, reply *transcript.Reply) bool) {
		round, reply := s.retryWith(control.operation, func(_ *transcript.Reply, answers harness.Object) []harness.Option { return change(answers) })
		if reply != nil && (holds(round, reply) || s.stillWorks(control.operation)) {
			s.For(check).About(control.subject).That(holds(round, reply), reply, "A retry %s got %s.", what, reply)
		}
	}
	answering := func(answers any, rule string) []harness.Option {
		return []harness.Option{harness.Param("inputResponses", answers), harness.Breaking(rule)}
	}
	probe(roundSurplusIgnored, "with one answer more than was asked for", func(answers harness.Object) []harness.Option {
		answers["mcp-conform-surplus"] = harness.Object{"action": "cancel"}
		return answering(answers, "inputResponses holds only what was asked for")
	}, roundMovedOn)
	probe(roundMissingAskedAgain, "without the answers", func(harness.Object) []harness.Option {
		return answering(harness.Object{}, "a retry answers every input request")
	}, func(_, reply *transcript.Reply) bool { return reply.IsResult() && !traffic.Refused(reply) })
	probe(roundMalformedRefused, "whose inputResponses is a string", func(harness.Object) []harness.Option {
		return answering("not an object", "inputResponses is an object")
	}, func(round, reply *transcript.Reply) bool {
		return reply.IsRefusal() || (traffic.NeedsInput(reply.Message) && !roundMovedOn(round, reply))
	})
}

// stateOutcome is what the server made of requestState that it did not issue for the request.
type stateOutcome int

const (
	stateUnclear stateOutcome = iota
	stateRefused
	stateTaken
)

// outcomeOfState counts a success as acceptance only if it is the control's, since a server may word a refusal as a plain result.
func outcomeOfState(control operationRun, round, reply *transcript.Reply) stateOutcome {
	differs := func(member string) bool {
		return !reply.Result().Get(member).Equal(control.replies[1].Result().Get(member))
	}
	switch {
	case traffic.Broke(reply), traffic.Succeeded(reply) && slices.ContainsFunc([]string{"content", "messages", "contents"}, differs):
		return stateUnclear
	case roundMovedOn(round, reply):
		return stateTaken
	}
	return stateRefused
}

func withState(state string) []harness.Option {
	return []harness.Option{harness.Param("requestState", state), harness.Breaking("requestState is echoed exactly, and on the same request")}
}

func (s *driver) refusesAlteredState(control operationRun) bool {
	round, reply := s.retryWith(control.operation, func(round *transcript.Reply, _ harness.Object) []harness.Option {
		return withState(alterOneCharacter(round.Result().Get("requestState").Text()))
	})
	if reply == nil || (traffic.Broke(reply) && !s.stillWorks(control.operation)) {
		return false
	}
	s.For(roundStateSurvived).About(control.subject).That(!traffic.Broke(reply), reply, "A retry with one character of requestState changed got %s.", reply)
	outcome := outcomeOfState(control, round, reply)
	if outcome != stateUnclear {
		s.For(roundStateRefused).About(control.subject).That(outcome == stateRefused, reply, "The server went on with the request although one character of its requestState was changed.")
	}
	return outcome == stateRefused
}

// alterOneCharacter changes the middle, where no encoding has bits to spare.
func alterOneCharacter(state string) string {
	characters := []rune(state)
	if len(characters) == 0 {
		return "a"
	}
	middle := &characters[len(characters)/2]
	if strings.EqualFold(string(*middle), "a") {
		*middle = 'b'
	} else {
		*middle = 'a'
	}
	return string(characters)
}

func (s *driver) swapState(from, to operationRun) {
	foreign := s.once(from.operation).Result().Get("requestState")
	if foreign.Text() == "" {
		return
	}
	round, reply := s.retryWith(to.operation, func(*transcript.Reply, harness.Object) []harness.Option { return withState(foreign.Text()) })
	if reply == nil {
		return
	}
	about := s.For(roundStateBound).About(to.subject)
	if round.Result().Get("requestState").Equal(foreign) {
		about.Untested(reports.NotSeen, "It gets the same requestState as %s. That may be a plain marker, which needs no protection.", from.subject)
	} else if outcome := outcomeOfState(to, round, reply); outcome != stateUnclear {
		about.That(outcome == stateRefused, reply, "The server went on with this request on the requestState that it had issued for %s.", from.subject)
	}
}
