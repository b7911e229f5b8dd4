package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// This file keeps a watcher from passing on traffic that it never saw.

// unreadList is what came in place of a declared list.
type unreadList struct {
	reply string
	// explained is set where the server asks more of the client, or something else reports the cause.
	explained bool
}

// NoteList takes the last page of a list that the server declares.
func (p *Plan) NoteList(method string, last *transcript.Reply) {
	if last.IsResult() {
		p.unreadLists.Delete(method)
		return
	}
	wantsClient := last.Code() == spec.CodeMissingCapability || last.Code() == spec.CodeURLElicitation
	p.unreadLists.Store(method, unreadList{last.String(), wantsClient || last.IsLost() || transcript.DenialIn(last) != nil})
}

// UnreadLists marks the watchers' results where a declared list could not be read, and says why that leaves no verdict.
// It comes after every tally was added.
func (p *Plan) UnreadLists() (problems []string) {
	for _, method := range slices.SortedFunc(slices.Values(spec.Methods()), func(a, b spec.Method) int { return cmp.Compare(a.Name, b.Name) }) {
		stored, unread := p.unreadLists.Load(method.Name)
		if !unread {
			continue
		}
		got := stored.(unreadList)
		needed := slices.ContainsFunc(p.ledger.Requirements, func(r *Requirement) bool {
			untested := p.total.of(r).first[reports.Untested]
			return p.Wants(r) && untested != nil && untested.method == method.Name
		})
		for _, watcher := range p.watchers {
			needed = needed || (!watcher.IsScenario && watcher.concerns(method.Name))
			for _, r := range watcher.Requirements {
				if p.total.of(r).examined > 0 {
					p.total.Add(r, Verdict{Status: reports.Untested, Cause: reports.Blocked, Subject: method.Name, Message: fmt.Sprintf("The list could not be read: it got %s.", got.reply)})
				}
			}
		}
		if needed && !got.explained && !p.failsMustOn(method.Name) && !p.skipsArea(method.Capability) {
			problems = append(problems, text.Printable(fmt.Sprintf("The server declares %s, but %s got %s, so none of them was judged. "+
				"Serve the list, drop the capability, or leave the area out with --skip %[1]s.", method.Capability, method.Name, got.reply)))
		}
	}
	return problems
}

// concerns reports whether a result may depend on the answers to a method.
func (s Scope) concerns(method string) bool {
	capability, _, _ := strings.Cut(method, "/")
	needs, _, _ := strings.Cut(s.Needs, ".")
	return needs == "" || needs == capability || !spec.MethodNamed(capability+"/list").IsFeatureList()
}

// failsMustOn reports whether the reply to a method fails a MUST, which a baseline may then excuse.
func (p *Plan) failsMustOn(method string) bool {
	return slices.ContainsFunc(p.ledger.Requirements, func(r *Requirement) bool {
		return p.Wants(r) && p.isMust(r) &&
			slices.ContainsFunc(p.total.of(r).subjects, func(f *finding) bool { return f.Status == reports.Fail && f.method == method })
	})
}

func (p *Plan) skipsArea(area string) bool {
	inArea := slices.DeleteFunc(p.ledger.IDs(), func(id string) bool { return spec.Area(id) != area })
	return len(inArea) > 0 && !slices.ContainsFunc(inArea, func(id string) bool { return !p.Skip.Match(id) })
}

// NoteLostTraffic leaves the watchers untested if a scenario that ran only for their sake was disturbed.
// If it were selected, it would leave the run without a verdict itself.
func (p *Plan) NoteLostTraffic(scenario *Source, t *Tally) {
	lost := p.disturbance(scenario, t)
	if lost == nil || p.Needs(scenario) {
		return
	}
	for _, watcher := range p.watchers {
		// One with a scenario has made traffic of its own, and one that judges excused events has seen the refusal.
		if watcher.IsScenario || (watcher.Requirements[0].JudgesExcused && lost.Cause == reports.Unauthorized) || !watcher.concerns(lost.method) {
			continue
		}
		for _, r := range watcher.Requirements {
			if (r.own == nil || !r.own.IsScenario) && r.concerns(lost.method) {
				p.total.Add(r, Verdict{Status: reports.Untested, Cause: lost.Cause, Message: fmt.Sprintf("It did not see the traffic of %s. %s", scenario.Name, lost.Message)})
			}
		}
	}
}

// disturbance returns what kept a scenario from judging a MUST, if that may hide a failure. A narrow token is the user's choice, as --skip is.
func (p *Plan) disturbance(scenario *Source, t *Tally) *finding {
	for _, r := range scenario.Requirements {
		if f := t.of(r).first[reports.Untested]; f != nil && f.Cause.Inconclusive() && !f.lacksScope && p.isMust(r) {
			return f
		}
	}
	return nil
}
