package harness

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/onsi/gomega/types"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// ReplyMatcher is a Gomega matcher for a [*transcript.Reply] that speaks of the wire, not of Go values.
type ReplyMatcher struct {
	expected string
	accepts  func(*transcript.Reply) bool
}

var _ types.GomegaMatcher = ReplyMatcher{}

// BeAReply makes a matcher from a description, such as "an empty list", and a test.
func BeAReply(expected string, accepts func(*transcript.Reply) bool) ReplyMatcher {
	return ReplyMatcher{expected, accepts}
}

// BeAResult matches a successful response.
func BeAResult() ReplyMatcher {
	return BeAReply("a result", func(r *transcript.Reply) bool { return r.IsResult() })
}

// BeAnError matches a JSON-RPC error with one of the codes, or with any if none is given.
func BeAnError(codes ...int) ReplyMatcher {
	expected := "a JSON-RPC error"
	if len(codes) > 0 {
		expected = "error " + numbers(codes)
	}
	return BeAReply(expected, func(r *transcript.Reply) bool {
		return r.IsError() && (len(codes) == 0 || slices.Contains(codes, r.Code()))
	})
}

// BeRefused matches a JSON-RPC error, or an HTTP status from 400 to 499.
func BeRefused() ReplyMatcher { return BeAReply("a refusal", (*transcript.Reply).IsRefusal) }

// BeAnswered matches anything but a timeout, an exit or a broken connection.
func BeAnswered() ReplyMatcher {
	return BeAReply("an answer", func(r *transcript.Reply) bool { return !r.IsLost() })
}

// HaveStatus matches one of the HTTP statuses.
func HaveStatus(statuses ...int) ReplyMatcher {
	return BeAReply("HTTP "+numbers(statuses), func(r *transcript.Reply) bool { return slices.Contains(statuses, r.Status) })
}

// Or also matches what other does.
func (m ReplyMatcher) Or(other ReplyMatcher) ReplyMatcher {
	return BeAReply(m.expected+" or "+other.expected, func(r *transcript.Reply) bool { return m.accepts(r) || other.accepts(r) })
}

// With matches only what other does too.
func (m ReplyMatcher) With(other ReplyMatcher) ReplyMatcher {
	return BeAReply(m.expected+" with "+other.expected, func(r *transcript.Reply) bool { return m.accepts(r) && other.accepts(r) })
}

// Match implements Gomega's interface.
func (m ReplyMatcher) Match(actual any) (bool, error) {
	reply, ok := actual.(*transcript.Reply)
	if !ok {
		return false, fmt.Errorf("the matcher for %s takes a *transcript.Reply, not %T", m.expected, actual)
	}
	return m.accepts(reply), nil
}

// FailureMessage implements Gomega's interface.
func (m ReplyMatcher) FailureMessage(actual any) string {
	return mismatch(m.expected, actual.(*transcript.Reply))
}

// NegatedFailureMessage implements Gomega's interface.
func (m ReplyMatcher) NegatedFailureMessage(actual any) string {
	return mismatch("anything but "+m.expected, actual.(*transcript.Reply))
}

func mismatch(expected string, reply *transcript.Reply) string {
	got := reply.String()
	if reply.Status/100 == 2 && reply.Answer != nil && reply.Answer.HTTP == reply.Request.HTTP {
		got = fmt.Sprintf("HTTP %d with %s", reply.Status, got)
	}
	return fmt.Sprintf("Expected %s for %s, but got %s.", expected, reply.What(), got)
}

func numbers(values []int) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = strconv.Itoa(value)
	}
	return text.List(words, "or")
}
