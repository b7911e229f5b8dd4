package harness

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/client"
	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// RequiredToolsWork is judged by [Run] itself, on the calls of all scenarios.
var RequiredToolsWork = &Check{
	ID:      "tools/required-tools-work",
	Level:   spec.Must,
	Section: "server/tools#calling-tools",
	Rule:    "Each tool that --require-tools matches, or that --call gives arguments, works. This is your demand: the specification lets any call fail.",
	Sends:   "The allowed calls.",
	Passes:  "The tool succeeded at least once, and never crashed.",
	Fix:     "If the tool crashed, handle that input or refuse it with a reason. If it never succeeded, give it what it needs with --call or a setup call.",
}

func (c Calls) requiresAny() bool {
	return len(c.Required) > 0 || slices.ContainsFunc(c.Named, func(call NamedCall) bool { return len(call.Arguments) > 0 })
}

func (c Calls) requires(name string) bool {
	return slices.ContainsFunc(c.Required, func(glob string) bool { return client.GlobMatches(glob, name) }) ||
		slices.ContainsFunc(c.Named, func(call NamedCall) bool { return call.Name == name && len(call.Arguments) > 0 })
}

func (r *revisionRun) wantsRequiredTools() bool {
	return r.options.Calls.requiresAny() && spec.Selects(r.options.Only, r.options.Skip, RequiredToolsWork.ID)
}

func (r *revisionRun) judgeRequiredTools(table []reports.Tool) {
	requirement, calls := r.ledger.ledger.Requirement(RequiredToolsWork.ID), r.options.Calls
	if requirement == nil {
		return
	}
	if !calls.requiresAny() {
		r.plan.Exclude(requirement, "No tool is required: name some with --require-tools.")
		return
	}
	if r.found.Server.NeedsAuth || r.ctx.Err() != nil {
		return
	}
	tally := r.plan.NewTally()
	defer r.plan.Add(tally)
	// A ban takes a tool out of a glob.
	table = slices.DeleteFunc(slices.Clone(table), func(tool reports.Tool) bool { return r.tools.Permissions.Bans(tool.Name) })
	for _, glob := range calls.Required {
		if !slices.ContainsFunc(table, func(tool reports.Tool) bool { return client.GlobMatches(glob, tool.Name) }) {
			tally.Add(requirement, judge.Verdict{Status: reports.Fail, Subject: glob, Message: fmt.Sprintf("--require-tools %q matches no tool that is listed and not banned.", glob)})
		}
	}
	for _, tool := range table {
		if !calls.requires(tool.Name) {
			continue
		}
		record := r.calls.get(tool.Name)
		v := judge.Verdict{Status: reports.Fail, Subject: tool.Name, At: record.evidence}
		switch {
		case tool.Crashed > 0:
			v.Message = record.Reason
		case tool.Succeeded > 0:
			v = judge.Verdict{Status: reports.Pass, Subject: tool.Name}
		case tool.Calls == 0 && r.hasProblems():
			v = judge.Verdict{Status: reports.Untested, Cause: reports.Blocked, Subject: tool.Name, Message: tool.Reason}
		case tool.Calls == 0:
			v.Message = fmt.Sprintf("The required tool %q was not called. %s", tool.Name, tool.Reason)
		default:
			v.Message = fmt.Sprintf("The required tool %q never succeeded. %s", tool.Name, tool.Reason)
		}
		tally.SetCalls(record.repeat)
		tally.Add(requirement, v)
	}
}

// hasProblems reports whether the run is already without a verdict.
func (e *engine) hasProblems() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.problems) > 0
}
