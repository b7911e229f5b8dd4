package clientfeatures

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/fakeclient"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var taskRequestorChecks = []*harness.Check{taskRequestorDeclared}

// requestorCheck fills in what the checks have in common that bind a server which asks the client for tasks.
func requestorCheck(check harness.Check) *harness.Check {
	check.Revisions, check.CallsTools = spec.Only(spec.V20251125), true
	return &check
}

var taskRequestorDeclared = requestorCheck(harness.Check{
	ID: "tasks/asked-only-if-declared", Level: spec.Should, Section: section.Tasks + "capability-negotiation",
	Rule:   "The server asks for a task only on a type of request for which the client declared tasks.",
	Sends:  "Each call that asked a client with every capability for a task, again as a client without tasks.",
	Passes: "A sampling or elicitation request has a task field only if its type is under the client's tasks.requests.",
	Fix:    "Look at the client's tasks.requests, and send a plain request where the type is absent.",
	Watch: fakeclient.EachRequest("", func(j harness.Judge, request fakeclient.Request, client transcript.Value) {
		if request.WantsTask() && request.HasFeatureIn(client) {
			j.That(client.Get("tasks", "requests").Get(strings.Split(request.Method(), "/")...).Exists(), request.Params().Get("task"),
				"The server asked for %s as a task, although the client had not declared tasks for it.", request.Method())
		}
	}),
})

var taskRequestorPolls = requestorCheck(harness.Check{
	ID: "tasks/requestor-follows-up", Level: spec.Should, Section: section.Tasks + "getting-tasks",
	Also:   []spec.Section{section.Tasks + "task-notifications"},
	Rule:   "A server that asked for a task polls it to its end or waits on tasks/result. It does not rely on status notifications.",
	Sends:  "A task for each request that asks for one. It works for half a second, and no notification tells of its end.",
	Passes: "The server learns of the end, or cancels the task. It fails if the call times out before that.",
	Fix:    "Poll with tasks/get, or call tasks/result: notifications are optional.",
})

var taskRequestorPace = requestorCheck(harness.Check{
	ID: "tasks/requestor-keeps-interval", Level: spec.Should, Section: section.Tasks + "getting-tasks",
	Rule:   "A server that polls a task keeps to its pollInterval.",
	Sends:  "A task for each request that asks for one, with a pollInterval of half a second.",
	Passes: "Fewer than three polls within the first interval.",
	Fix:    "Wait for pollInterval between two tasks/get.",
})

// judgeRequestor judges how the server followed the tasks that it asked for in the course of a call.
func (s *driver) judgeRequestor(run operationRun) {
	for _, t := range s.client.RecordedTasks() {
		if t.Polls > 0 {
			s.For(taskRequestorPace).About(run.subject).That(t.ExcessPoll == nil, t.ExcessPoll,
				"The server polled a task %d times within its pollInterval of %s.", fakeclient.MaxPolls, fakeclient.TaskDuration)
		}
		// A call that ended may leave its task to be followed later, and a task that came late had no time to be.
		if t.EndIsKnown || (run.slow && t.Created.Sub(run.last().Request.Time) < s.Options().Timeout/2) {
			s.For(taskRequestorPolls).About(run.subject).That(t.EndIsKnown, t.Request,
				"The server asked for %s as a task, and the call timed out without the server asking how the task ended.", t.Request.Method())
		}
	}
}
