package harness

import (
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
)

// maxReviewed bounds the events that one scenario keeps for [Check.ReviewCalls].
const maxReviewed = 1000

// callLog holds what a scenario's calls brought, for the checks that review them.
type callLog struct {
	mu                 sync.Mutex
	events             []*transcript.Event
	hasResults, closed bool
}

func (t *try) logCall(event *transcript.Event) {
	_, announces := event.Notification("notifications/tools/list_changed")
	result, isResult := event.ResultOf("tools/call")
	if !isResult {
		result, isResult = event.ResultOf("tasks/result")
	}
	if !isResult && event.Revision.IsStateless() {
		task, _ := event.ResultOf("tasks/get")
		result, isResult = task.Get("result"), task.Get("result").IsObject()
	}
	isResult = isResult && !result.Get("isError").IsTrue() && !event.Excused
	if (!isResult && !announces) || len(t.run.plan.Reviewers(&t.scenario.Source)) == 0 {
		return
	}
	t.calls.mu.Lock()
	defer t.calls.mu.Unlock()
	if !t.calls.closed && len(t.calls.events) < maxReviewed {
		t.calls.events, t.calls.hasResults = append(t.calls.events, event), t.calls.hasResults || isResult
	}
}

// reviewCalls runs after the scenario, so that it does not change the conversation. What stops it is not held against the scenario.
func (t *try) reviewCalls() {
	t.calls.mu.Lock()
	events, hasResults := t.calls.events, t.calls.hasResults
	t.calls.events, t.calls.closed = nil, true
	t.calls.mu.Unlock()
	if !hasResults {
		return
	}
	for _, r := range t.run.plan.Reviewers(&t.scenario.Source) {
		incident, bug := catch(func() {
			c := t.conn(t.connections[len(t.connections)-1])
			if !c.conn.IsReady() {
				c = c.Another(Own)
			}
			c.id = r.ID
			t.run.ledger.checks[r.ID].ReviewCalls(c, events)
		})
		if bug != nil {
			t.tally.Add(r, judge.Broken(bug))
		} else if incident != nil {
			t.tally.Add(r, judge.Verdict{Status: reports.Untested, Cause: incident.Cause, Message: incident.Reason})
		}
	}
}
