package harness

import (
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/judge"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Judge gives verdicts on one check. A failure does not stop the scenario.
type Judge struct {
	id, subject, fix string
	sink             func(id string, v judge.Verdict)
}

// Evidence is what a finding points At: a [*transcript.Reply], a [*transcript.Event], or a [transcript.Value] in a message.
type Evidence interface {
	Evidence() []reports.Evidence
}

// For returns the judge of another check, which this one has to list in Judges.
func (j Judge) For(check *Check) Judge {
	j.id = check.ID
	return j
}

// About names the tool, resource or method that the verdicts concern. A baseline can excuse one subject alone.
func (j Judge) About(subject string) Judge {
	j.subject = subject
	return j
}

// WithFix gives a failure another remedy than the check's own.
func (j Judge) WithFix(fix string) Judge {
	j.fix = fix
	return j
}

// Pass counts one thing as examined and correct.
func (j Judge) Pass() { j.give(judge.Verdict{Status: reports.Pass}) }

// PassWith is [Judge.Pass] with a sentence on what the server did.
func (j Judge) PassWith(format string, args ...any) {
	j.give(judge.Verdict{Status: reports.Pass, Message: fmt.Sprintf(format, args...)})
}

// Fail counts one thing as examined and wrong. The message is a sentence on what the server did.
func (j Judge) Fail(at Evidence, format string, args ...any) {
	j.give(judge.Verdict{Status: reports.Fail, At: at, Message: fmt.Sprintf(format, args...)})
}

// That passes if holds is true and fails otherwise. It returns holds.
func (j Judge) That(holds bool, at Evidence, format string, args ...any) bool {
	if holds {
		j.give(judge.Verdict{Status: reports.Pass, At: at})
	} else {
		j.Fail(at, format, args...)
	}
	return holds
}

// Untested says why the check applies but was not exercised, and what would exercise it.
func (j Judge) Untested(cause reports.Cause, format string, args ...any) {
	j.give(judge.Verdict{Status: reports.Untested, Cause: cause, Message: fmt.Sprintf(format, args...)})
}

// Skip says why the check turned out not to apply.
func (j Judge) Skip(format string, args ...any) {
	j.give(judge.Verdict{Status: reports.Skip, Message: fmt.Sprintf(format, args...)})
}

func (j Judge) give(v judge.Verdict) {
	v.Subject, v.Fix = j.subject, j.fix
	j.sink(j.id, v)
}

// Assertion is a value about to be held against a Gomega matcher.
type Assertion struct {
	actual any
	pass   func()
	fail   func(message string)
}

// Expect judges the check by a matcher. A [Evidence] becomes the evidence.
func (j Judge) Expect(actual any) Assertion {
	at, _ := actual.(Evidence)
	return Assertion{actual, func() { j.That(true, at, "") }, func(message string) { j.Fail(at, "%s", message) }}
}

// Given states what the rest of the scenario depends on, such as a control. If it does not hold,
// the scenario stops and what it has not judged is untested.
func (c *Conn) Given(actual any) Assertion {
	return Assertion{actual, func() {}, func(message string) {
		reply, _ := actual.(*transcript.Reply)
		incident := &client.Incident{Cause: reports.Blocked, Reason: message, Reply: reply}
		switch breach := c.conn.Conversation().Breach; {
		case reply == nil:
		case reply.IsLost() && breach == "":
			incident.Cause = reports.Unresponsive
		case reply.IsLost(): // a server may give up on a client that broke a rule, so that costs no verdict
			incident.Reason = fmt.Sprintf("%s The client had broken a rule on purpose (%s).", message, breach)
		case transcript.DenialIn(reply) != nil:
			incident = c.try.run.dialer.Denial(reply.Head)
		}
		c.try.abortOn(incident)
	}}
}

// To applies the matcher, and reports whether it matched. A description, as Gomega takes it, leads the failure's message.
func (a Assertion) To(matcher types.GomegaMatcher, description ...any) bool {
	g := gomega.NewGomega(func(message string, _ ...int) { a.fail(strings.Join(strings.Fields(message), " ")) })
	matched := g.Expect(a.actual).To(checkedMatcher{matcher}, description...)
	if matched {
		a.pass()
	}
	return matched
}

// checkedMatcher keeps a misused matcher from passing for the server's failure.
type checkedMatcher struct{ types.GomegaMatcher }

func (b checkedMatcher) Match(actual any) (bool, error) {
	matched, err := b.GomegaMatcher.Match(actual)
	if err != nil {
		panic(fmt.Errorf("a matcher was misused: %w", err))
	}
	return matched, nil
}
