package harness

import (
	"fmt"
	"strings"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Judge gives verdicts on one check. A failure does not stop the scenario.
type Judge struct {
	check   *Check
	subject string
	fix     string
	scope   scope
}

// scope is where verdicts go: a scenario's attempt, or a connection's watchers.
type scope interface {
	deliver(check *Check, v verdict)
}

// Witness is what a finding points at: a [*Reply], a [*transcript.Event], or a [transcript.Value] in a message.
type Witness interface {
	Evidence() []reports.Evidence
}

// For returns the judge of another check, which this one has to list in Judges.
func (j Judge) For(check *Check) Judge {
	j.check = check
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
func (j Judge) Pass() { j.give(verdict{status: reports.Pass}) }

// PassWith is [Judge.Pass] with a sentence on what the server did.
func (j Judge) PassWith(format string, args ...any) {
	j.give(verdict{status: reports.Pass, message: fmt.Sprintf(format, args...)})
}

// Fail counts one thing as examined and wrong. The message is a sentence on what the server did.
func (j Judge) Fail(at Witness, format string, args ...any) {
	j.give(verdict{status: reports.Fail, at: at, message: fmt.Sprintf(format, args...)})
}

// That passes if holds is true and fails otherwise. It returns holds.
func (j Judge) That(holds bool, at Witness, format string, args ...any) bool {
	if holds {
		j.give(verdict{status: reports.Pass, at: at})
	} else {
		j.Fail(at, format, args...)
	}
	return holds
}

// Untested says why the check applies but was not exercised, and what would exercise it.
func (j Judge) Untested(cause reports.Cause, format string, args ...any) {
	j.give(verdict{status: reports.Untested, cause: cause, message: fmt.Sprintf(format, args...)})
}

// Skip says why the check turned out not to apply.
func (j Judge) Skip(format string, args ...any) {
	j.give(verdict{status: reports.Skip, message: fmt.Sprintf(format, args...)})
}

func (j Judge) give(v verdict) {
	v.subject, v.fix = j.subject, j.fix
	j.scope.deliver(j.check, v)
}

// Assertion is a value about to be held against a Gomega matcher.
type Assertion struct {
	actual any
	pass   func()
	fail   func(message string)
}

// Expect judges the check by a matcher. A [Witness] becomes the evidence.
func (j Judge) Expect(actual any) Assertion {
	at, _ := actual.(Witness)
	return Assertion{actual, func() { j.That(true, at, "") }, func(message string) { j.Fail(at, "%s", message) }}
}

// Given states what the rest of the scenario rests on, such as a control. If it does not hold,
// the scenario stops and what it has not judged is untested.
func (c *Conn) Given(actual any) Assertion {
	return Assertion{actual, func() {}, func(message string) {
		h := halt{cause: reports.Blocked, reason: message}
		if h.at, _ = actual.(*Reply); h.at != nil && h.at.lost {
			h.cause, h.reason = c.causeOfLoss(message)
		} else if h.at != nil && deniedHead(h.at) != nil {
			h = c.attempt.denial(h.at.head)
		}
		c.attempt.stop(h)
	}}
}

// causeOfLoss says why a scenario stops at a lost reply. A server may give up on a client that broke a rule, so that costs no verdict.
func (c *Conn) causeOfLoss(message string) (reports.Cause, string) {
	var breach string
	c.session.locked(func() { breach = c.session.breach })
	if breach == "" {
		return reports.Unresponsive, message
	}
	return reports.Blocked, fmt.Sprintf("%s The client had broken a rule on purpose (%s).", message, breach)
}

// To applies the matcher, and reports whether it matched. A description, as Gomega takes it, leads the failure's message.
func (a Assertion) To(matcher types.GomegaMatcher, description ...any) bool {
	g := gomega.NewGomega(func(message string, _ ...int) { a.fail(strings.Join(strings.Fields(message), " ")) })
	matched := g.Expect(a.actual).To(blameless{matcher}, description...)
	if matched {
		a.pass()
	}
	return matched
}

// blameless keeps a misused matcher from passing for the server's failure.
type blameless struct{ types.GomegaMatcher }

func (b blameless) Match(actual any) (bool, error) {
	matched, err := b.GomegaMatcher.Match(actual)
	if err != nil {
		panic(fmt.Errorf("a matcher was misused: %w", err))
	}
	return matched, nil
}

// methodOf returns the method whose reply a witness is, or "". What follows a breach says nothing of the method.
func methodOf(at Witness) string {
	switch at := at.(type) {
	case *Reply:
		if !at.Request.Excused {
			return at.Request.Message.Method()
		}
	case *transcript.Event:
		if at != nil && at.Kind == transcript.Unanswered {
			return at.Method()
		}
	}
	return ""
}
