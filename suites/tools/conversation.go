package tools

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/internal/variables"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

var callsKeptApart = &harness.Check{
	ID:         "tools/calls-kept-apart",
	Level:      spec.Advice,
	CallsTools: true,
	Section:    "server/tools#calling-tools",
	Rule:       "Calls that run at the same time each get their own result.",
	Sends:      "Up to four calls of a tool at once, with probe requests among them. Over Streamable HTTP, also calls by two clients with one id and one progress token.",
	Passes:     "Each is answered, and no result of a read-only tool has words of another's that it lacks when it runs alone.",
	Fix:        "Keep what belongs to a call in its handler's own variables, and not in the module, the server object or a table by request id.",
	NotSeen:    "No allowed read-only tool was quick, and had results that differ.",
}

// conversationCalls is the most that converse makes of one tool, unless results seem to be mixed up.
const conversationCalls = 11

// converse varies what goes on around a call that has worked.
func (t *caller) converse(tool *exploredTool, arguments []explore.Object) {
	t.reconnect()
	first, allowed := tool.call.WithArguments(arguments[0]).Current(t.Conn, t.Judge)
	if !allowed || t.CallsLeft(first.Name) < conversationCalls+min(t.Options().Calls.Max/8, 25) {
		return
	}
	if first.ReadOnly {
		toolcall.Worked(t.Conn)[first.Name] = arguments
	}
	if !t.report(tool, t.callAgain(tool, first, explore.Attempt{}, harness.WithoutMeta("progressToken")), "without a progress token") {
		return
	}
	if first.ReadOnly && !t.lacksSession() && tool.quickest >= longEnoughToCancel {
		running := t.start(first)
		t.Await(nil, harness.During(running.pending), harness.UpTo(tool.quickest/4))
		if !t.report(tool, t.finishAgain(tool, t.cancelAndRepeat(running), explore.Attempt{}), "after a call that was cancelled") {
			return
		}
	}
	// A server may take calls one after the other, and still has to be in time.
	if tool.took > t.Options().Timeout/20 {
		return
	}
	var calls []placedCall
	for i := range max(len(arguments), 2) {
		if first.ReadOnly || (i > 0 && i < len(arguments)) {
			calls = append(calls, placedCall{t, first.WithArguments(arguments[i%len(arguments)])})
		}
	}
	t.judgeTogether(tool, calls)
}

// report judges a call that the explorer did not choose, and reports whether it succeeded.
func (t *caller) report(tool *exploredTool, o *callOutcome, circumstance string) bool {
	o.circumstance = ", " + circumstance
	outcome := t.examine(tool, o, nil)
	if outcome.Fault != nil {
		outcome.Fault.Report()
	}
	return outcome.Status == explore.Succeeded
}

// placedCall is a call, and the client that makes it.
type placedCall struct {
	by   *caller
	call toolcall.Call
}

// A result may vary by chance, so a mix-up counts only if it shows in every round, and the call alone gives one result every time.
const roundsToConfirm, repeatsToConfirm = 3, 3

func (t *caller) judgeTogether(tool *exploredTool, calls []placedCall) {
	about := t.For(callsKeptApart).About(tool.call.Name)
	var alone []wordSet
	for _, each := range calls {
		if !tool.call.ReadOnly {
			break
		}
		o := each.by.call(each.call)
		if !o.succeeded() {
			return
		}
		alone = append(alone, wordsIn(o))
	}
	for round := 1; len(calls) > 1; round++ {
		together := t.callTogether(tool, calls)
		if together == nil {
			return
		}
		mixed := mixedUp(together, alone)
		switch {
		case mixed >= 0:
		case slices.ContainsFunc(together, func(o *callOutcome) bool { return !o.succeeded() }):
			about.Untested(reports.NotSeen, "Beside other calls, one did not succeed.")
			return
		default:
			// Where the results are alike, a mix-up would not show.
			if slices.ContainsFunc(alone, func(other wordSet) bool { return !maps.Equal(other, alone[0]) }) {
				about.Pass()
			}
			return
		}
		if !tool.call.HasCallsLeft(t.Conn, about, repeatsToConfirm+len(calls)) {
			return
		}
		for range repeatsToConfirm {
			if o := calls[mixed].by.call(calls[mixed].call); !o.succeeded() || !maps.Equal(wordsIn(o), alone[mixed]) {
				about.Untested(reports.NotSeen, "The tool's results vary, so a mix-up would not show.")
				return
			}
		}
		if o := together[mixed]; round == roundsToConfirm {
			about.Fail(o.reply, "Beside other calls, the call of %q with %s got part of another's result.", o.Name, o.Shown())
			return
		}
	}
}

// callTogether sends calls at once, with probe requests among them. It returns nil unless each is answered.
func (t *caller) callTogether(tool *exploredTool, calls []placedCall) (together []*callOutcome) {
	var same []harness.Option
	if calls[0].by != calls[1].by {
		id := fmt.Sprint("both-", t.tokens)
		same = []harness.Option{harness.ID(id), harness.Meta("progressToken", id)}
	}
	var probes []*harness.Pending
	for i, each := range calls {
		if together = append(together, each.by.start(each.call, same...)); i == 1 && each.by == t {
			probes = append(probes, t.SendProbe())
		}
	}
	for i, o := range together {
		by := calls[i].by
		if by.follow(o, false); o.reply == nil && !o.asked {
			t.For(callsKeptApart).About(o.Name).Fail(o.pending.Request, "Beside other calls, the call of %q with %s got no answer within %s. Alone, the tool is quick.", o.Name, o.Shown(), t.Options().Timeout)
		}
		if by.abandonIfSlow(o); o.reply == nil || (!by.report(tool, o, "beside other calls") && o.reply.IsLost()) {
			return nil
		}
	}
	for _, probe := range probes {
		probe.Await()
	}
	return together
}

type wordSet map[any]bool

func wordsIn(o *callOutcome) wordSet {
	words := wordSet{}
	if o.succeeded() {
		encoded, _ := text.JSON([]any{o.reply.Result().Get("content"), o.reply.Result().Get("structuredContent")}) // it was read as JSON
		for _, word := range variables.Words(string(encoded), 5000) {
			words[word] = true
		}
	}
	return words
}

// mixedUp returns the index of a result with a word that it lacks alone and that another has alone, or -1.
func mixedUp(together []*callOutcome, alone []wordSet) int {
	for i, own := range alone {
		for word := range wordsIn(together[i]) {
			if !own[word] && slices.ContainsFunc(alone, func(other wordSet) bool { return other[word] }) {
				return i
			}
		}
	}
	return -1
}

// twoClients repeats calls that the explorer has found to work.
var twoClients = &harness.Scenario{
	Name:       "tool calls by two clients",
	Transports: spec.On(spec.HTTP),
	Needs:      "tools",
	CallsTools: true,
	Start:      harness.Unopened,
	Judges:     []*harness.Check{callsKeptApart, noCrash, toolcall.OutputMatches, callErrorsInResult, callErrorOutputMatches},
	Run:        callAsTwoClients,
}

const toolsForTwoClients = 5

func callAsTwoClients(c *harness.Conn) {
	worked := toolcall.Worked(c)
	if len(worked) == 0 || c.IsSerial() {
		return
	}
	c.Ready()
	first, second := &caller{Conn: c, logLevel: "debug"}, &caller{Conn: c.Another(harness.Own), logLevel: "debug"}
	calls := slices.DeleteFunc(toolcall.Allowed(c), func(call toolcall.Call) bool {
		return !call.ReadOnly || len(worked[call.Name]) < 2 || c.CallsLeft(call.Name) < 4
	})
	for _, call := range calls[:min(len(calls), toolsForTwoClients)] {
		arguments := worked[call.Name]
		first.judgeTogether(&exploredTool{call: call, worked: true}, []placedCall{{first, call.WithArguments(arguments[0])}, {second, call.WithArguments(arguments[1])}})
	}
}
