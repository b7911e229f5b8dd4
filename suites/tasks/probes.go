package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const noSuchTask = "mcp-conform-no-such-task"

var probeChecks = []*harness.Check{unknownID, unknownCursor, fieldIgnored, listPrivate, tasksDeclared}

// asTask asks for a task that the server may forget soon after the run.
func asTask() harness.Option { return harness.Param("task", harness.Object{"ttl": 5 * 60_000}) }

var unknownID = &harness.Check{
	ID: "tasks/unknown-id", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Needs: "tasks.requests",
	Section: section.Tasks + "protocol-errors",
	Rule:    "A request about a task that does not exist gets error -32602.",
	Sends:   "tasks/get, tasks/result and, where it is declared, tasks/cancel for a made-up id.",
	Passes:  "Error -32602 to each.",
	Fix:     "Answer with -32602 when the id is not found, and do not let the lookup's failure surface as an internal error.",
	Run: func(c *harness.Conn) {
		for _, method := range []string{"tasks/get", "tasks/result", "tasks/cancel"} {
			if method != "tasks/cancel" || c.Declares("tasks.cancel") {
				c.About(method).Expect(c.Call(method, harness.Object{"taskId": noSuchTask})).To(harness.BeAnError(spec.CodeInvalidParams))
			}
		}
	},
}

var unknownCursor = &harness.Check{
	ID: "tasks/unknown-cursor", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Needs: "tasks.list",
	Section: section.Tasks + "protocol-errors",
	Rule:    "tasks/list with a cursor that the server never gave gets error -32602.",
	Sends:   "tasks/list, and the same with a made-up cursor.",
	Passes:  "Error -32602.",
	Fix:     "Check the cursor even when the list has one page or is empty. For tasks this is a MUST.",
	Run: func(c *harness.Conn) {
		c.Given(c.Call("tasks/list", nil)).To(harness.BeAResult())
		c.Expect(c.Call("tasks/list", harness.Object{"cursor": "mcp-conform: no such cursor!"})).To(harness.BeAnError(spec.CodeInvalidParams))
	},
}

var fieldIgnored = &harness.Check{
	ID: "tasks/undeclared-type-runs-as-usual", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Needs: "tasks",
	Section: section.Tasks + "task-support-and-handling",
	Rule:    "On a type of request for which the server declares no tasks, a task field is ignored.",
	Sends:   "tools/list, or else a ping, without and with a task field.",
	Passes:  "The usual result, and no task.",
	Fix:     "Look at the task field only for the request types under capabilities.tasks.requests.",
	Run: func(c *harness.Conn) {
		method := c.Server().ProbeMethod
		if c.Declares("tools") {
			method = probe.OrdinaryRequest(c)
		}
		if c.Declares("tasks.requests." + strings.ReplaceAll(method, "/", ".")) {
			c.Skip("The server declares tasks for %s.", method)
			return
		}
		c.Given(c.Call(method, nil)).To(harness.BeAResult())
		c.About(method).Expect(c.Call(method, nil, asTask())).To(harness.BeAReply("the usual result, in spite of the task field,", func(r *transcript.Reply) bool {
			return r.IsResult() && !r.Result().Get("task", "taskId").Exists()
		}))
	},
}

// listPrivate is judged by the scenario that runs tasks too, where the list is known not to be empty.
var listPrivate = &harness.Check{
	ID: "tasks/list-not-public", Level: spec.Should, Revisions: spec.Only(spec.V20251125), Needs: "tasks.list",
	Transports: spec.On(spec.HTTP),
	Section:    section.Tasks + "task-isolation-and-access-control",
	Rule:       "A server that cannot tell its callers apart does not offer tasks/list.",
	Sends:      "tasks/list on a new session without credentials.",
	Passes:     "That caller is turned away, or is not shown a task that another has just created.",
	Fix:        "Tie each task to its caller and list only those, or take list out of capabilities.tasks.",
	Start:      harness.Unopened,
	Run: func(c *harness.Conn) {
		reply := callAsStranger(c, "tasks/list", nil)
		switch first := reply.Result().Get("tasks").Index(0); {
		case first.Exists():
			failForStranger(c, c.Judge, first, strangerSawTask, first.Get("taskId"))
		case c.Options().Calls.AllowsAny():
			c.Untested(reports.NotSeen, "No task was there to be seen.")
		default:
			c.Untested(reports.NotAllowed, "It takes a task to look for: allow a tool that runs as one with --call NAME.")
		}
	},
}

const strangerSawTask = "A new session without credentials was shown the task %s, which it had not created."

// failForStranger fails over what a session without credentials was shown, unless the server may have known it for the user's all the same.
func failForStranger(c *harness.Conn, j harness.Judge, at harness.Evidence, format string, args ...any) {
	if address := c.Server().URL; address.Scheme == "https" || address.User != nil || address.RawQuery != "" {
		j.Untested(reports.NotSeen, "%s That is a fault unless a client certificate, or a key in the URL, told the server who was asking.", fmt.Sprintf(format, args...))
		return
	}
	j.Fail(at, format, args...)
}

// callAsStranger opens a session without the user's credentials on an unopened connection, and makes one request.
// If the server turns the session down, that is the reply.
func callAsStranger(c *harness.Conn, method string, params harness.Object) *transcript.Reply {
	if opening := c.Initialize(harness.Anonymously()); !opening.IsResult() {
		return opening
	}
	c.Initialized(harness.Anonymously())
	return c.Call(method, params, harness.Anonymously())
}

var tasksDeclared = &harness.Check{
	ID: "capabilities/tasks-declared", Level: spec.Must, Revisions: spec.Only(spec.V20251125), Needs: "tools", CallsTools: true,
	Section: section.Tasks + "capabilities",
	Also:    []spec.Section{section.Tasks + "task-support-and-handling"},
	Rule:    "A server that runs tool calls as tasks declares tasks.requests.tools.call. One that does not declare it ignores the task field.",
	Sends:   "Where that is not declared, a call with a task field of one allowed tool whose taskSupport says that it takes one.",
	Passes:  "A task comes back only from a server that declared it.",
	Fix:     "Declare capabilities.tasks.requests.tools.call: without it, no client may ask for a task.",
	Start:   harness.SharedDirty,
	Run: func(c *harness.Conn) {
		if c.Declares(traffic.TaskCalls) {
			return
		}
		if calls := capableCalls(c); len(calls) > 0 {
			calls[0].Send(c, asTask(), harness.Breaking("a task is asked only of a server that declares tasks for tools/call")).Await()
		}
		c.Skip("No allowed tool ran as a task.")
	},
	JudgesExcused: true,
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if task, created := createdTask(e); created && e.Method() == "tools/call" {
			w.About(e.Item()).That(w.Declares(traffic.TaskCalls), task, "The server ran a tool call as a task, although it does not declare %s.", traffic.TaskCalls)
		}
	}),
}

func takesTask(call toolcall.Call) bool {
	return call.RequiresTask() || call.Definition.Get("execution", "taskSupport").Text() == "optional"
}

func capableCalls(c *harness.Conn) []toolcall.Call {
	return slices.DeleteFunc(toolcall.Allowed(c), func(call toolcall.Call) bool { return !takesTask(call) || !call.MayRepeat() })
}
