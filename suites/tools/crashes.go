package tools

import (
	"fmt"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

var noCrash = &harness.Check{
	ID:         "tools/no-crash",
	Level:      spec.Advice,
	CallsTools: true,
	Section:    "server/tools#error-handling",
	Rule:       "Arguments that are valid by the input schema do not crash the tool.",
	Passes:     "A result, or a refusal that gives a reason. An internal error, the text of an uncaught exception, an exit or a hang fails.",
	Fix:        "Handle this input, or refuse it with a message that says why. If it is never meant to come, rule it out in inputSchema.",
	NotSeen:    "No allowed tool succeeded.",
}

// crashOf returns what reports a call's crash, or nil if there was none.
func (t *caller) crashOf(tool *exploredTool, o *callOutcome) (fail func()) {
	var at harness.Evidence = o.reply
	what, verb := "", "crashed"
	switch {
	case o.hangs:
		verb = "did not finish"
		at, what = o.pending.Request, fmt.Sprintf("no answer within %s, though other calls are quick. If this one is meant to be slow, raise --timeout", t.Options().Timeout)
	case o.reply == nil || o.needsClient() || o.isUnfinishedTask():
		return nil
	case o.reply.IsLost(), crash.In(o.reply, false) && (crash.GivesNoReason(o.reply) || !o.RunsCode()):
		what = crash.Describe(o.reply)
	default:
		if tool.worked || o.succeeded() {
			t.For(noCrash).About(o.Name).Pass()
		}
		return nil
	}
	return func() {
		reason := fmt.Sprintf("The tool %q %s on the valid arguments %s%s. It got %s.", o.Name, verb, o.Shown(), o.circumstance, what)
		t.For(noCrash).About(o.Name).Fail(at, "%s", reason)
		// A result without isError may quote a log. Neither that nor slow work is sure enough to fail a required tool.
		if !o.succeeded() && !o.mayBeSlow {
			t.NoteTool(o.Name, harness.ToolNote{Crashed: true, Reason: reason, At: at})
		}
	}
}

// callAgain calls a tool that has succeeded.
func (t *caller) callAgain(tool *exploredTool, call toolcall.Call, attempt explore.Attempt, options ...harness.Option) *callOutcome {
	o := t.start(call, options...)
	t.follow(o, false)
	return t.finishAgain(tool, o, attempt)
}

// finishAgain finishes a call of a tool that has succeeded. One that times out is a hang only if nothing explains the time, and it does so twice.
func (t *caller) finishAgain(tool *exploredTool, o *callOutcome, attempt explore.Attempt) *callOutcome {
	call, options := o.Call, o.options
	encoded, _ := text.JSON(call.Arguments) // they were just sent
	switch {
	case o.reply == nil && (attempt.AsksForMore || len(encoded) > 2000):
		// The wait is of our asking, so a server that takes one request at a time is not held to a ping meanwhile.
		o.pending.Cancel()
		t.Probe(harness.Within(t.Options().Timeout), harness.Breaking("it does not wait for the work that it has asked for"))
		t.abandon()
		return o
	case o.reply != nil || len(o.progress) > 0 || o.asked || tool.took > t.Options().Timeout/10 || t.CallsLeft(call.Name) == 0:
		return t.finish(o, options...)
	}
	// On the same connection, since an earlier call may be the cause.
	if toolcall.CancelSlow(t.Conn, o.pending) {
		o = t.call(call, options...)
	}
	o.hangs, o.mayBeSlow = o.reply == nil, o.reply == nil && attempt.MayAskForMore
	t.abandon()
	return o
}

// tryOtherTool follows up on a first call that has timed out, and reports whether it did. The tool may just be slow,
// so it counts as hanging only if a quick one now gets no answer either, as where a lock is never released.
func (t *caller) tryOtherTool(o *callOutcome) bool {
	quick := t.served
	if len(o.progress) > 0 || o.asked || quick == nil || !quick.ReadOnly || quick.took > t.Options().Timeout/10 || t.CallsLeft(quick.Name) == 0 {
		return false
	}
	if toolcall.CancelSlow(t.Conn, o.pending) {
		other := t.start(quick.Call)
		if t.follow(other, false); other.reply == nil {
			other.pending.Cancel()
			o.hangs, o.mayBeSlow, o.circumstance = true, true, fmt.Sprintf(", and then held up %q too", quick.Name)
		}
	}
	t.abandon()
	return true
}
