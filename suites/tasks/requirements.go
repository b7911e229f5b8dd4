package tasks

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// runs runs each allowed tool that takes a task.
var runs = &harness.Scenario{
	Name:       "tasks",
	Sends:      "Each allowed tool whose taskSupport is optional or required, with a task field. The task is followed to its end, for at most the timeout.",
	NotSeen:    "No allowed tool ran a task that would exercise this.",
	Revisions:  spec.Only(spec.V20251125),
	Needs:      traffic.TaskCalls,
	CallsTools: true,
	Start:      harness.Unopened,
	Judges:     append([]*harness.Check{taskCreated, listPrivate, toolcall.OutputMatches}, runJudged...),
	Run:        runTasks,
}

var taskCreated = taskCheck(harness.Check{
	ID: "tasks/accepted-call-returns-task", Level: spec.Must, Section: section.Tasks + "result-retrieval",
	Rule:   "A call that asks for a task, and is accepted, is answered with the task and not with the tool's result.",
	Sends:  "Each allowed tool whose taskSupport is optional or required, with a task field. The task is followed to its end, for at most the timeout.",
	Passes: "A result with a task.",
	Fix:    "Return a CreateTaskResult at once, and keep the tool's result for tasks/result.",
})

var runJudged = []*harness.Check{
	startsWorking, taskKept, resultBlocks, resultRepeats, resultTagged, failureMarked, failureExplained,
	inputTagged, inputShown, inputLeft, taskListed, cancelled, cancelEnded, idDecides,
	requiredRefused, requiredCode, forbiddenRefused, idsUnguessable,
}

func checkNeeding(capability string, check harness.Check) *harness.Check {
	needing := taskCheck(check)
	needing.Needs = capability
	return needing
}

var (
	startsWorking = taskCheck(harness.Check{
		ID: "tasks/starts-working", Level: spec.Advice, Section: section.Tasks + "task-status-lifecycle",
		Rule:   "A task begins as working. That is a MUST, but a quick task may have moved on before the answer is written, so another status proves no fault.",
		Passes: "The new task's status is working.",
		Fix:    "Describe the task as it was created, before the work starts.",
	})
	taskKept = taskCheck(harness.Check{
		ID: "tasks/kept-for-ttl", Level: spec.Advice, Section: section.Tasks + "ttl-and-resource-management",
		Rule:   "A task can be fetched for as long as the ttl that the server reports, unless it was cancelled.",
		Passes: "tasks/get finds the task within its ttl.",
		Fix:    "Keep tasks and their results for the ttl, even once they have been fetched, or report the ttl that really holds.",
	})
	resultBlocks = taskCheck(harness.Check{
		ID: "tasks/result-waits-for-end", Level: spec.Must, Section: section.Tasks + "result-retrieval",
		Rule:   "tasks/result is not answered until the task has ended.",
		Sends:  "tasks/result as soon as the task exists, and tasks/get after its answer.",
		Passes: "By then the task has completed, failed or been cancelled.",
		Fix:    "Hold the request open until the status is terminal, and set the status before answering.",
	})
	resultRepeats = taskCheck(harness.Check{
		ID: "tasks/result-is-final", Level: spec.Must, Section: section.Tasks + "result-retrieval",
		Also:   []spec.Section{section.Tasks + "task-execution-errors"},
		Rule:   "For a task that has ended, tasks/result gives the result or error of the call itself, each time that it is asked.",
		Sends:  "tasks/result a second time, while tasks/get still finds the task.",
		Passes: "An answer each time: the same result, apart from _meta, or the same error code.",
		Fix:    "Store the call's response with the task, and keep it for as long as the task.",
	})
	resultTagged = taskCheck(harness.Check{
		ID: "tasks/related-task-on-result", Level: spec.Must, Section: section.Tasks + "related-task-metadata",
		Also:   []spec.Section{section.Tasks + "associating-task-related-messages"},
		Rule:   "A successful answer to tasks/result names its task in related-task metadata.",
		Passes: "_meta has io.modelcontextprotocol/related-task with the task's id.",
		Fix:    "Add that key to the result's _meta: nothing else in it tells the task.",
	})
	failureMarked = taskCheck(harness.Check{
		ID: "tasks/error-ends-as-failed", Level: spec.Advice, Section: section.Tasks + "task-execution-errors",
		Rule:   "A task whose call ends in an error, or in a result with isError, has the status failed.",
		Passes: "Such a task is not reported as completed.",
		Fix:    "Look at isError when the work returns.",
	})
	failureExplained = taskCheck(harness.Check{
		ID: "tasks/failure-explained", Level: spec.Should, Section: section.Tasks + "task-execution-errors",
		Rule:   "A failed task says why in statusMessage.",
		Passes: "tasks/get gives a statusMessage that is not empty.",
		Fix:    "Put the error's message in statusMessage.",
	})
	inputTagged = taskCheck(harness.Check{
		ID: "tasks/related-task-on-requests", Level: spec.Must, Section: section.Tasks + "input-required-status",
		Also:   []spec.Section{section.Tasks + "associating-task-related-messages"},
		Rule:   "A sampling or elicitation request that a task depends on names that task in related-task metadata.",
		Passes: "A request that comes while the task shows input_required has the metadata.",
		Fix:    "Add io.modelcontextprotocol/related-task to the _meta of whatever the task sends.",
	})
	inputShown = taskCheck(harness.Check{
		ID: "tasks/input-required-shown", Level: spec.Should, Section: section.Tasks + "input-required-status",
		Rule:   "A task that waits for the client has the status input_required.",
		Sends:  "tasks/get, while the task's request to the client is unanswered.",
		Passes: "input_required, at the latest on the second poll.",
		Fix:    "Set the status before sending the request: a client that only polls learns of it no other way.",
	})
	inputLeft = taskCheck(harness.Check{
		ID: "tasks/input-required-left", Level: spec.Should, Section: section.Tasks + "input-required-status",
		Rule:   "A task leaves input_required once it has its answers.",
		Passes: "Another status within the timeout. A task that waits on a URL, which is never opened, is left out.",
		Fix:    "Set the status back to working when the answer arrives.",
	})
	taskListed = checkNeeding("tasks.list", harness.Check{
		ID: "tasks/gettable-is-listed", Level: spec.Must, Section: section.Tasks + "task-listing",
		Rule:   "Every task that tasks/get finds is on some page of tasks/list, and every page but the last has a nextCursor.",
		Sends:  "Every page of tasks/list, and then tasks/get for each of our tasks that was not on one.",
		Passes: "No task is found that was not listed.",
		Fix:    "List ended tasks too, for as long as they are kept, and give a nextCursor whenever more remain.",
	})
	cancelled = checkNeeding("tasks.cancel", harness.Check{
		ID: "tasks/cancel-takes-effect", Level: spec.Must, Section: section.Tasks + "task-cancellation",
		Rule:   "A live task is cancelled by the time that tasks/cancel is answered.",
		Sends:  "tasks/cancel for a task that was just created.",
		Passes: "A task with the status cancelled. One that ended first is not judged.",
		Fix:    "Set the status to cancelled before answering, whether or not the work has stopped yet.",
	})
	cancelEnded = checkNeeding("tasks.cancel", harness.Check{
		ID: "tasks/cancel-ended-refused", Level: spec.Must, Section: section.Tasks + "task-cancellation",
		Also:   []spec.Section{section.Tasks + "protocol-errors"},
		Rule:   "Cancelling a task that has ended gets error -32602.",
		Sends:  "tasks/cancel for a task that tasks/get shows as ended.",
		Passes: "Error -32602.",
		Fix:    "Look at the status first, and refuse with -32602 if it is terminal.",
	})
	idDecides = taskCheck(harness.Check{
		ID: "tasks/id-parameter-decides", Level: spec.Must, Section: section.Tasks + "associating-task-related-messages",
		Rule:   "The taskId parameter picks the task, whatever related-task metadata the request has.",
		Sends:  "tasks/get for a task, with metadata that names another.",
		Passes: "The task that the parameter names.",
		Fix:    "Ignore related-task metadata in tasks/get, tasks/result and tasks/cancel.",
	})
	requiredRefused = taskCheck(harness.Check{
		ID: "tasks/required-refuses-plain-call", Level: spec.Must, Section: section.Tasks + "tool-level-negotiation",
		Rule:   "A plain call of a tool whose taskSupport is required gets error -32601.",
		Sends:  "A call that was accepted as a task, again without the task field.",
		Passes: "Error -32601, or the -32600 that another section allows.",
		Fix:    "Refuse the call with JSON-RPC error -32601, not with an isError result.",
	})
	requiredCode = taskCheck(harness.Check{
		ID: "tasks/required-refusal-code", Level: spec.Advice, Section: section.Tasks + "tool-level-negotiation",
		Also:   []spec.Section{section.Tasks + "protocol-errors"},
		Rule:   "That refusal has the code -32601. -32600 is meant for a server that needs a task for every tool call.",
		Passes: "Error -32601.",
		Fix:    "Use -32601 where it is the tool that requires a task.",
	})
	forbiddenRefused = taskCheck(harness.Check{
		ID: "tasks/forbidden-refuses-task", Level: spec.Should, Section: section.Tasks + "tool-level-negotiation",
		Rule:   "Asking for a task of a tool whose taskSupport is absent or forbidden gets error -32601.",
		Sends:  "One such allowed tool, a read-only one if there is any, without and then with a task field.",
		Passes: "Error -32601.",
		Fix:    "Compare the task field with the tool's taskSupport before running it.",
	})
	idsUnguessable = taskCheck(harness.Check{
		ID: "tasks/ids-unguessable", Level: spec.Must, Section: section.Tasks + "task-isolation-and-access-control",
		Transports: spec.On(spec.HTTP),
		Rule:       "Where anybody who knows a task's id can fetch it, ids cannot be guessed.",
		Sends:      "tasks/get for one of our tasks, on a new session without credentials.",
		Passes:     "That caller does not get the task, or the ids of our tasks differ in more than a few characters. Randomness itself cannot be proved.",
		Fix:        "Draw ids from a secure random source, or tie each task to its caller.",
	})
)
