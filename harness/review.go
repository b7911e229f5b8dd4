package harness

import (
	"fmt"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxReviewed bounds the events that one scenario keeps for [Check.ReviewCalls].
const maxReviewed = 1000

// callLog holds what a scenario's calls brought, for the checks that review them.
type callLog struct {
	mu         sync.Mutex
	events     []*transcript.Event
	hasResults bool
}

func (a *attempt) reviewers() []*Check {
	if a.run == nil || a.scenario == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(a.run.reviewing), func(c *Check) bool { return slices.Contains(a.scenario.Judges, c) })
}

func (a *attempt) logCall(event *transcript.Event) {
	_, announces := event.Notification("notifications/tools/list_changed")
	result, isResult := event.ResultOf("tools/call")
	if !isResult {
		result, isResult = event.ResultOf("tasks/result")
	}
	isResult = isResult && !result.Get("isError").IsTrue() && !event.Excused
	if (!isResult && !announces) || len(a.reviewers()) == 0 {
		return
	}
	a.calls.mu.Lock()
	defer a.calls.mu.Unlock()
	if len(a.calls.events) < maxReviewed {
		a.calls.events, a.calls.hasResults = append(a.calls.events, event), a.calls.hasResults || isResult
	}
}

// reviewCalls runs after the scenario, so that it does not change the conversation. What stops it is not held against the scenario.
func (a *attempt) reviewCalls() {
	a.calls.mu.Lock()
	events, hasResults := a.calls.events, a.calls.hasResults
	a.calls.events, a.calls.hasResults = nil, false
	a.calls.mu.Unlock()
	if !hasResults {
		return
	}
	defer func(halted *halt) { a.halted = halted }(a.halted)
	for _, check := range a.reviewers() {
		a.halted = nil
		fault := a.try(func() {
			c := a.conn(a.sessions[len(a.sessions)-1])
			if !c.session.isReady() {
				c = c.Another(Own)
			}
			c.check = check
			check.ReviewCalls(c, events)
		})
		if fault != nil {
			a.tally.add(check, verdict{status: reports.Error, message: fmt.Sprint("The check broke: ", fault)})
		} else if a.halted != nil {
			a.tally.add(check, verdict{status: reports.Untested, cause: a.halted.cause, message: a.halted.reason})
		}
	}
}

func (s *session) isReady() (ready bool) {
	s.locked(func() {
		ready = !s.unfit && !s.excused && s.ended == nil && (s.initialized || s.revision.IsStateless())
	})
	return ready
}
