package tasksext

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var (
	negotiation     = spec.Tasks.Section("capability-negotiation")
	polymorphic     = spec.Tasks.Section("polymorphic-results")
	creation        = spec.Tasks.Section("task-creation")
	polling         = spec.Tasks.Section("task-polling")
	updates         = spec.Tasks.Section("task-update-requests")
	cancellation    = spec.Tasks.Section("task-cancellation")
	notifications   = spec.Tasks.Section("task-status-notifications")
	protocolErrors  = spec.Tasks.Section("protocol-errors")
	executionErrors = spec.Tasks.Section("task-execution-errors")
	security        = spec.Tasks.Section("security-considerations")
)

// compatibility is in the proposal alone.
const compatibility spec.Section = "https://github.com/modelcontextprotocol/modelcontextprotocol/blob/main/seps/2663-tasks-extension.md#backward-compatibility"

// ofServer fills in where a requirement applies.
func ofServer(check harness.Check) *harness.Check {
	check.Revisions, check.Needs = spec.Tasks.Revisions, spec.Tasks.Capability()
	return &check
}

// ofTask is [ofServer] for a requirement that takes a task.
func ofTask(check harness.Check) *harness.Check {
	check.CallsTools = true
	return ofServer(check)
}

// Negotiation.
var (
	handleNeedsCapability = ofTask(harness.Check{
		ID: "tasks-ext/handle-needs-capability", Level: spec.Must, Section: negotiation,
		Rule:   "A request that does not declare the extension never gets a task, whatever earlier requests declared.",
		Sends:  "A call that became a task, again without the extension.",
		Passes: "Anything but a task. The call may be served at once.",
		Fix:    "Look at the capabilities in each request's own _meta. Without the extension, run the tool to its end, or reply with -32021.",
	})
	missingCapability = ofTask(harness.Check{
		ID: "tasks-ext/missing-capability-error", Level: spec.Must, Section: negotiation,
		Rule:    "A call that can run only as a task gets error -32021 from a client without the extension, and the error names the extension.",
		Sends:   "A call that succeeded as a task, again without the extension. If that fails in another way, the first once more as a control.",
		Passes:  "Error -32021 with the extension in data.requiredCapabilities.extensions.",
		Fix:     `Reply with -32021 and "data": {"requiredCapabilities": {"extensions": {"io.modelcontextprotocol/tasks": {}}}}.`,
		NotSeen: "No allowed tool runs only as a task.",
	})
	methodsNeedCapability = ofServer(harness.Check{
		ID: "tasks-ext/methods-need-capability", Level: spec.Must, Section: protocolErrors,
		Rule:   "tasks/get, tasks/update and tasks/cancel get error -32021 from a client without the extension.",
		Sends:  "Each of the three without the extension: for a made-up task, and for one that has ended, if tools may be called.",
		Passes: "Error -32021. For a made-up task -32602 is right too, and leaves it untested.",
		Fix:    "Look at the request's capabilities before you look for the task.",
	})
	listenNeedsCapability = ofServer(harness.Check{
		ID: "tasks-ext/listen-needs-capability", Level: spec.Must, Section: notifications, Also: []spec.Section{protocolErrors},
		Rule:    "A server that pushes the status of tasks answers a subscription with taskIds with error -32021, if the client lacks the extension.",
		Sends:   "subscriptions/listen with taskIds, without the extension and with it: for a made-up task, and for a real one if tools may be called.",
		Passes:  "Error -32021 that names the extension.",
		Fix:     "Where the filter has taskIds, look at the request's capabilities before you acknowledge it.",
		NotSeen: "The server was not seen to grant a subscription to a task.",
	})
	listenRefusedAnyway = ofServer(harness.Check{
		ID: "tasks-ext/listen-refused-without-push", Level: spec.Advice, Section: notifications, Also: []spec.Section{"basic/patterns/subscriptions#acknowledgment"},
		Rule: "A server that pushes no status answers such a subscription with -32021 too. The extension says MUST, " +
			"but the core protocol has a server acknowledge a subscription without the kinds that it lacks, so this is a note.",
		Passes: "Error -32021.",
		Fix:    "Reply with -32021 where the filter has taskIds and the request lacks the extension.",
	})
)

// Handles, polls and results.
var (
	handleTagged = ofTask(harness.Check{
		ID: "tasks-ext/handle-tagged", Level: spec.Must, Section: polymorphic, Also: []spec.Section{creation},
		Rule:   "A call that became a task is answered with the task's own members and the resultType task.",
		Passes: "No answer has a task in place of content under another resultType, or under a member named task.",
		Fix:    `Return {"resultType": "task", "taskId": …, "status": …} with no wrapper. The member task belongs to 2025-11-25.`,
	})
	handleOnlyForCalls = ofServer(harness.Check{
		ID: "tasks-ext/handle-only-for-calls", Level: spec.Must, Section: polymorphic, Also: []spec.Section{spec.Tasks.Section("supported-methods"), spec.Tasks.Section("reservations")},
		Rule:   "Only the answer to tools/call has the resultType task.",
		Sends:  "A list, and one listed resource and prompt, as a client with the extension. It watches all other traffic too.",
		Passes: "No other result has it.",
		Fix:    "Answer every other method at once.",
	})
	answersComplete = ofTask(harness.Check{
		ID: "tasks-ext/answers-tagged-complete", Level: spec.Must, Section: polling, Also: []spec.Section{updates, cancellation, polymorphic},
		Rule:   "The answers to tasks/get, tasks/update and tasks/cancel have the resultType complete.",
		Passes: "Each has, whatever the status of the task.",
		Fix:    `Set "resultType": "complete". It describes the answer, and not the task.`,
	})
	taskValid = ofTask(harness.Check{
		ID: "tasks-ext/task-valid", Level: spec.Must, Section: spec.Tasks.Section("tasks"), Also: []spec.Section{creation, polling, notifications},
		Rule:   "In a handle, a poll and a notification, a task has a taskId, a known status, ISO 8601 times as createdAt and lastUpdatedAt, and an integer or null as ttlMs.",
		Passes: "Each required member is there and has its type, and a poll gives the task that was asked for.",
		Fix:    "Correct the value at the path shown. What 2025-11-25 called ttl and pollInterval is now ttlMs and pollIntervalMs.",
	})
	statusHasPayload = ofTask(harness.Check{
		ID: "tasks-ext/status-has-payload", Level: spec.Must, Section: polling, Also: []spec.Section{executionErrors, notifications},
		Rule:   "In a poll and a notification, a task that needs input has inputRequests, a completed one has the tool's result, and a failed one has the JSON-RPC error.",
		Passes: "The member is there, with the shape that it has outside a task. The result may leave out its resultType.",
		Fix:    "Put the member beside status. There is no tasks/result to fetch it from.",
	})
	foundAtOnce = ofTask(harness.Check{
		ID: "tasks-ext/found-at-once", Level: spec.Must, Section: creation,
		Rule:   "A task can be polled as soon as its handle has arrived.",
		Sends:  "tasks/get straight after each handle.",
		Passes: "A result. A task whose ttl has passed, or a poll that is refused as too early, is not judged.",
		Fix:    "Store the task where every instance finds it, and wait for that, before you answer the call.",
	})
	roundsBeforeHandle = ofTask(harness.Check{
		ID: "tasks-ext/rounds-before-handle", Level: spec.Should, Section: creation,
		Rule:   "The rounds of input on a call are over before it becomes a task.",
		Passes: "No task completes with a result that asks for input.",
		Fix:    "Ask before you make the task, or have the task ask through its own inputRequests.",
	})
	endIsFinal = ofTask(harness.Check{
		ID: "tasks-ext/end-is-final", Level: spec.Advice, Section: spec.Tasks.Section("task-status"),
		Rule:   "A task that has completed, failed or been cancelled keeps that status. Only the diagram says so.",
		Sends:  "tasks/cancel and then tasks/get, for a task that has ended.",
		Passes: "The same status, or a task that is gone. One whose ttl has passed is not judged.",
		Fix:    "Leave a task as it is once its status is terminal.",
	})
	toolErrorCompletes = ofTask(harness.Check{
		ID: "tasks-ext/tool-error-completes", Level: spec.Must, Section: executionErrors, Also: []spec.Section{spec.Tasks.Section("task-status")},
		Rule:    "A task whose tool returns isError is completed, and not failed. 2025-11-25 had it the other way round.",
		Passes:  "No failed task holds a tool's result, as its result or as its error.",
		Fix:     "Use failed only for a JSON-RPC error.",
		NotSeen: "No task ended in a tool's error.",
	})
	failureExplained = ofTask(harness.Check{
		ID: "tasks-ext/failure-explained", Level: spec.Should, Section: executionErrors,
		Rule:    "A failed task says why in statusMessage.",
		Passes:  "A poll gives a statusMessage that is not empty.",
		Fix:     "Put the error's message in statusMessage.",
		NotSeen: "No task failed.",
	})
)

// Input and cancellation.
var (
	inputListed = ofTask(harness.Check{
		ID: "tasks-ext/input-requests-listed", Level: spec.Must, Section: polling,
		Rule:    "Each poll of a task that needs input holds every request that is still open.",
		Sends:   "A second poll before the requests are answered.",
		Passes:  "While nothing has been answered, neither poll has input_required without a request.",
		Fix:     "Keep a request in inputRequests until its answer has come, however often it was shown.",
		NotSeen: noInput,
	})
	inputKeysUnique = ofTask(harness.Check{
		ID: "tasks-ext/input-keys-unique", Level: spec.Must, Section: updates,
		Rule:    "Within a task, a key of inputRequests stands for one request, and does not come back once that was answered.",
		Passes:  "A key always has the same request. After its answer it may linger, but once it has gone it stays away.",
		Fix:     "Give each request of a task a new key, such as with a counter.",
		NotSeen: "No task asked for input and then came to its end.",
	})
	updateAcknowledged = ofTask(harness.Check{
		ID: "tasks-ext/update-acknowledged", Level: spec.Must, Section: updates,
		Rule:    "tasks/update takes the answers to a task's requests, and gives an empty result.",
		Sends:   "A valid, made-up answer to each request of a task.",
		Passes:  "A result with nothing but resultType and _meta. The next poll may still show the old state. The server may refuse what was answered, but not the method.",
		Fix:     `Reply with {"resultType": "complete"}. The client polls for the new state.`,
		NotSeen: noInput,
	})
	strayIgnored = ofTask(harness.Check{
		ID: "tasks-ext/stray-answers-ignored", Level: spec.Should, Section: updates,
		Rule:   "An answer under a key that is not open is ignored.",
		Sends:  "tasks/update with a made-up key, for a live task.",
		Passes: "A result.",
		Fix:    "Pass over the keys that you do not expect, and acknowledge the request.",
	})
	cancelAcknowledged = ofTask(harness.Check{
		ID: "tasks-ext/cancel-acknowledged", Level: spec.Must, Section: cancellation,
		Rule:   "tasks/cancel for a live task gets an empty result.",
		Sends:  "tasks/cancel for a task that was just made.",
		Passes: "A result with nothing but resultType and _meta. The task need never become cancelled, and one that has ended may be refused.",
		Fix:    `Reply with {"resultType": "complete"}, even if you do not stop the work. Giving the task back belongs to 2025-11-25.`,
	})
)

const noInput = "No task asked for input."

// Notifications, errors and headers.
var (
	notifiesOnlyAsked = ofServer(harness.Check{
		ID: "tasks-ext/notifies-only-asked", Level: spec.Advice, Section: notifications,
		Rule:    "The acknowledgment of a subscription, and notifications/tasks, name only tasks that the client asked about.",
		Passes:  "Each id was in the taskIds of a subscription. The acknowledgment may name none, since pushing is optional.",
		Fix:     "Keep the task ids with each subscription, and notify only those that have the task.",
		NotSeen: noPush,
	})
	notificationMatches = ofTask(harness.Check{
		ID: "tasks-ext/notification-matches-poll", Level: spec.Advice, Section: notifications,
		Rule:    "A notification shows a task as a poll would.",
		Sends:   "A subscription to a task, which is polled too.",
		Passes:  "The notification of its end has the status, the content and the error of the last poll.",
		Fix:     "Build the notification and the answer to tasks/get with the same code.",
		NotSeen: noPush,
	})
	unknownTask = ofServer(harness.Check{
		ID: "tasks-ext/unknown-task-error", Level: spec.Must, Section: protocolErrors,
		Rule:   "tasks/get for a task that does not exist gets error -32602.",
		Sends:  "tasks/get for a made-up id, with that id as Mcp-Name over HTTP.",
		Passes: "Error -32602.",
		Fix:    "Implement tasks/get, and reply with -32602 for an id that you do not know.",
	})
	unknownTaskChange = ofServer(harness.Check{
		ID: "tasks-ext/unknown-task-update-cancel", Level: spec.Should, Section: protocolErrors, Also: []spec.Section{updates, cancellation},
		Rule:   "tasks/update and tasks/cancel for a task that does not exist get error -32602.",
		Sends:  "Both, for a made-up id.",
		Passes: "Error -32602.",
		Fix:    "Look the task up first, and reply with -32602 if it is not there.",
	})
	nameHeader = ofTask(harness.Check{
		ID: "tasks-ext/name-header-matches", Level: spec.Must, Transports: spec.On(spec.HTTP),
		Section: spec.Tasks.Section("streamable-http-routing-headers"), Also: []spec.Section{section.HTTPValidationStateless},
		Rule:   "On the task methods, Mcp-Name holds the taskId. A request in which the two differ is refused with -32020.",
		Sends:  "tasks/get for a task that can be polled, with another id in Mcp-Name.",
		Passes: "Error -32020. Any other refusal leaves it untested, since the header may have led to another instance.",
		Fix:    "Compare Mcp-Name with params.taskId for tasks/get, tasks/update and tasks/cancel.",
	})
	idsUnguessable = ofTask(harness.Check{
		ID: "tasks-ext/ids-unguessable", Level: spec.Must, Transports: spec.On(spec.HTTP), Section: security,
		Rule:    "A third party cannot guess the id of a task.",
		Passes:  "The ids of two tasks differ in more than a few characters. Randomness itself cannot be proved.",
		Fix:     "Draw ids from a secure random source.",
		NotSeen: "There were not two tasks to compare.",
	})
)

const noPush = "The server pushed no status of a task."

// What is left of 2025-11-25.
var (
	noLegacyCapability = ofServer(harness.Check{
		ID: "tasks-ext/no-legacy-capability", Level: spec.Must, Section: compatibility,
		Rule:   "Beside the extension, server/discover does not declare tasks.requests, tasks.list or tasks.cancel.",
		Passes: "None of them is there. The same server's handshake at 2025-11-25 may have them.",
		Fix:    "Leave the capability tasks out of server/discover.",
	})
	resultRemoved = ofServer(harness.Check{
		ID: "tasks-ext/result-method-removed", Level: spec.Must, Section: compatibility,
		Rule:   "tasks/result gets error -32601.",
		Sends:  "tasks/result for a made-up task.",
		Passes: "Error -32601.",
		Fix:    "Serve tasks/result only to clients of 2025-11-25.",
	})
	legacyIgnored = ofTask(harness.Check{
		ID: "tasks-ext/legacy-opt-in-ignored", Level: spec.Must, Section: compatibility,
		Rule:   "The capability tasks and the parameter task of 2025-11-25 have no effect.",
		Sends:  "A call that became a task, and a poll of that task, with those in place of the extension.",
		Passes: "The call fares as it does without them, and the poll is refused.",
		Fix:    "Without a handshake, go by the extension alone, and pass over params.task.",
	})
)

var unchecked = []*harness.Check{
	{
		ID: "tasks-ext/bound-to-caller", Level: spec.Must, Revisions: spec.Tasks.Revisions, Section: security,
		Rule:      "Each request about a task is checked for the caller's right to that task.",
		Unchecked: features.NeedsTwoUsers,
	},
	{
		ID: "tasks-ext/errors-standard", Level: spec.Must, Revisions: spec.Tasks.Revisions, Section: protocolErrors,
		Rule:      "An internal failure of a task method gets error -32603, and errors should explain their cause.",
		Unchecked: features.NoFailure,
	},
	{
		ID: "tasks-ext/reports-truly", Level: spec.Must, Revisions: spec.Tasks.Revisions, Section: polling, Also: []spec.Section{executionErrors},
		Rule:      "A poll gives the task's real status, and the very result or error that the call came to.",
		Unchecked: "The work cannot be seen, and two runs of a tool need not agree. The result is held to the rules on tool results.",
	},
	{
		ID: "tasks-ext/open-to-more-methods", Level: spec.Should, Revisions: spec.Tasks.Revisions, Section: spec.Tasks.Section("supported-methods"),
		Rule:      "The server's design leaves room for tasks on further methods.",
		Unchecked: features.NoMeasure,
	},
	{
		ID: "tasks-ext/legacy-tasks-kept", Level: spec.Should, Revisions: spec.Tasks.Revisions, Section: compatibility,
		Rule:      "A server with both kinds of task still lets an older client poll and cancel those that it made the older way.",
		Unchecked: "It takes a client that changes its revision while it holds a task. Within 2025-11-25, the area tasks judges this.",
	},
}
