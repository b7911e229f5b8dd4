package tools

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/explore"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

// The time that exploring may take: this part of what is left until the deadline, and no more than this for one tool.
const (
	partOfTimeLeft = 4
	timeForOneTool = 10 * time.Second
)

// writeSerial numbers the run's writes.
type writeSerial struct{ last int }

// exploredTool is a tool on the tour.
type exploredTool struct {
	call      toolcall.Call
	operation *explore.Operation
	// refusal is its latest call while none has succeeded, and repeat makes that again.
	refusal *callOutcome
	repeat  []reports.Call
	worked  bool
	// took is the time of its first call that succeeded, and quickest the least of all.
	took, quickest time.Duration
	links          map[string]bool // that have been read
}

// explore leads the explorer through the allowed tools. Resources and prompts come along, to get the ids that the tools return.
func (t *caller) explore(calls []toolcall.Call) {
	tour := &explore.Tour{Saved: calls[0].Saved(), Time: t.TimeLeft() / partOfTimeLeft, TimeEach: timeForOneTool, Serial: &harness.Remembered[writeSerial](t.Conn).last}
	tour.NoVariations = t.Options().NoVariations
	tools := map[string]*exploredTool{}
	for _, call := range calls {
		if tools[call.Name] == nil {
			tools[call.Name] = t.newExploredTool(call, tour.Time/time.Duration(len(calls)))
			tour.Operations = append(tour.Operations, tools[call.Name].operation)
		}
	}
	giveArguments(tools, calls)
	if slices.ContainsFunc(tour.Operations, func(o *explore.Operation) bool { return o.Explored }) {
		tour.Operations = append(tour.Operations, t.featureOperations()...)
	}
	t.lost = tour.Restarted
	t.reconnected = func() {
		if len(t.Options().Calls.Setup) == 0 {
			return
		}
		if again := toolcall.Explorable(t.Conn); len(again) > 0 {
			tour.Saved = again[0].Saved()
			giveArguments(tools, again)
		}
	}
	tour.Run()
	t.lost, t.reconnected = nil, nil
	for _, call := range calls {
		if tool := tools[call.Name]; tool != nil {
			delete(tools, call.Name)
			t.sumUp(tool)
		}
	}
}

func giveArguments(tools map[string]*exploredTool, calls []toolcall.Call) {
	for _, tool := range tools {
		tool.operation.Given = nil
	}
	for _, call := range calls {
		if tool := tools[call.Name]; tool != nil && call.Given {
			tool.operation.Given = append(tool.operation.Given, call.Arguments)
		}
	}
}

func (t *caller) newExploredTool(call toolcall.Call, share time.Duration) *exploredTool {
	options, o := t.Options().Calls, call.Operation()
	tool := &exploredTool{call: call, operation: o, links: map[string]bool{}}
	if call.ReadOnly {
		o.Explored = !call.Given || options.Tools.Covers(true)
	} else {
		o.Explored = !call.Given && options.Tools == harness.AllTools
	}
	// The rest is for the probes, and for the other scenarios.
	reserve := min(options.Max/4, 40)
	o.CallsLeft = func() int { return t.CallsLeft(call.Name) - reserve }
	o.Send = func(attempt explore.Attempt) explore.Outcome { return t.attempt(tool, attempt, share) }
	o.Converse = func(arguments []explore.Object) { t.converse(tool, arguments) }
	return tool
}

// attempt makes one of the explorer's calls. share is the time that the tool may take in all.
func (t *caller) attempt(tool *exploredTool, attempt explore.Attempt, share time.Duration) explore.Outcome {
	t.reconnect()
	call, allowed := tool.call.WithArguments(attempt.Arguments).Current(t.Conn, t.Judge)
	if !allowed {
		return explore.Outcome{Status: explore.Stopped}
	}
	// The user's own setup has to come first, so then the whole command is the way to repeat a finding.
	if len(t.Options().Calls.Setup) > 0 {
		attempt.Calls = nil
	}
	t.RepeatedBy(attempt.Calls)
	var o *callOutcome
	if attempt.IsSearch {
		o = t.firstCall(call)
	} else {
		o = t.callAgain(tool, call, attempt)
	}
	outcome := t.examine(tool, o, attempt.Calls)
	if outcome.Status != explore.Succeeded && !tool.worked {
		tool.refusal, tool.repeat = o, attempt.Calls
	}
	t.RepeatedBy(nil)
	if outcome.Status != explore.Succeeded {
		return outcome
	}
	tool.quickest = min(cmp.Or(tool.quickest, o.took), o.took)
	t.readLinks(tool, o, attempt.Calls)
	if attempt.IsSearch {
		tool.worked, tool.took, tool.refusal = true, o.took, nil
		if o.took < share {
			t.probeArguments(o)
		} else {
			t.About(o.Name).Untested(reports.Blocked, "The tool is too slow for further calls within --deadline.")
		}
	}
	return outcome
}

// examine judges the outcome of a call with valid arguments.
func (t *caller) examine(tool *exploredTool, o *callOutcome, repeat []reports.Call) explore.Outcome {
	var outcome explore.Outcome
	fault := func(kind *harness.Check, report func()) {
		outcome.Fault = &explore.Fault{Kind: kind.ID, Report: func() {
			t.RepeatedBy(repeat)
			report()
			t.RepeatedBy(nil)
		}}
	}
	t.judgeErrorOutput(o)
	if fail := toolcall.OutputFailure(t.Conn, o.Call, o.reply); fail != nil {
		fault(toolcall.OutputMatches, fail)
	} else if fail := t.crashOf(tool, o); fail != nil {
		fault(noCrash, fail)
	}
	switch {
	case o.reply == nil || o.reply.IsLost() || o.isUnfinishedTask() || (!o.succeeded() && !tool.worked && o.needsClient()):
		outcome.Status = explore.Stopped
	case o.succeeded() && !o.reply.ReadsAsToolError():
		outcome.Status, outcome.Result, outcome.Size = explore.Succeeded, o.reply.Result().Data(), len(o.reply.Answer.Raw)/4
	default:
		if outcome.Said = crash.Said(o.reply); o.isToolError() {
			t.For(callErrorsInResult).About(o.Name).Pass()
		}
	}
	return outcome
}

// sumUp says what was left out for a tool, and why it never succeeded.
func (t *caller) sumUp(tool *exploredTool) {
	name, o := tool.call.Name, tool.refusal
	t.NoteTool(name, harness.ToolNote{Untried: tool.operation.Untried})
	if problem := tool.operation.Problem; o == nil {
		if problem != nil && !tool.worked {
			tool.call.NotCalled(t.Conn, problem)
		}
		return
	}
	reason := o.whyNot()
	if lacks := tool.operation.Lacks; lacks != "" && o.reply != nil && !o.Given {
		reason = fmt.Sprintf("It needs %q to name something, and is given only what the run has made. Save an id under that name in a setup call. %s", lacks, reason)
	}
	t.About(name).Untested(reports.Blocked, "%s", reason)
	t.For(noCrash).About(name).Untested(reports.Blocked, "%s", reason)
	if o.HasOutputSchema() {
		t.For(toolcall.OutputMatches).About(name).Untested(reports.Blocked, "%s", reason)
	}
	note := harness.ToolNote{Reason: reason, At: o.pending.Request}
	if o.reply != nil {
		if note.At = o.reply; o.reply.IsError() {
			t.refused = append(t.refused, *o)
		}
	}
	t.RepeatedBy(tool.repeat)
	t.NoteTool(name, note)
	t.RepeatedBy(nil)
}

// maxFeatures bounds the resources, the templates and the prompts that come along, each.
const maxFeatures = 20

// These requirements are also judged on what the tools return.
var (
	resourcesNoCrash = harness.Ref("resources/no-crash")
	promptsNoCrash   = harness.Ref("prompts/no-crash")
)

func (t *caller) featureOperations() (operations []*explore.Operation) {
	add := func(check *harness.Check, list func(*features.Explorer) []*explore.Operation) {
		if !t.Options().Skip.Match(check.ID) {
			listed := list(&features.Explorer{Conn: t.Conn, Send: t.request, Crashes: t.For(check), Rereads: true})
			operations = append(operations, listed[:min(len(listed), maxFeatures)]...)
		}
	}
	add(resourcesNoCrash, (*features.Explorer).Resources)
	add(resourcesNoCrash, (*features.Explorer).Templates)
	add(promptsNoCrash, (*features.Explorer).Prompts)
	return operations
}
