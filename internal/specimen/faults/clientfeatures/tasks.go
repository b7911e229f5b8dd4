package clientfeatures

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// editTasks changes each task that a result describes.
func editTasks(edit func(c *specimen.Call, task object)) specimen.Handler {
	return hook.EditResult("", func(c *specimen.Call, result object) {
		for _, task := range append([]any{result, result["task"]}, specimen.As[[]any](result["tasks"])...) {
			if specimen.Dig(task, "taskId") != nil {
				edit(c, specimen.As[object](task))
			}
		}
	})
}

// showStatus reports one status as another.
func showStatus(actual, shown string) specimen.Handler {
	return editTasks(func(_ *specimen.Call, task object) {
		if task["status"] == actual {
			task["status"] = shown
		}
	})
}

// onTaskError replaces the response to a method wherever it would be the error with this message.
func onTaskError(method, message string, instead func(*specimen.Call) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if c.Method == method && specimen.Dig(response, "error", "message") == message {
			return instead(c)
		}
		return response
	}
}

// taskSeen is a key in a session's values, for quirks that act on a second request about a task.
type taskSeen struct{ method, id string }

func seenBefore(c *specimen.Call) bool {
	_, seen := c.Session.Values.LoadOrStore(taskSeen{c.Method, specimen.As[string](c.Params["taskId"])}, true)
	return seen
}

func wasAsked(c *specimen.Call, method string) bool {
	_, seen := c.Session.Values.Load(taskSeen{method, specimen.As[string](c.Params["taskId"])})
	return seen
}

func failWithCode(code int) func(*specimen.Call) object {
	return func(c *specimen.Call) object { return c.Fail(code, "It did not work") }
}

func withFailingTask(s *specimen.Server) {
	s.Tools = append(s.Tools, specimen.TaskTool("doomed", "required", func(d *specimen.Dialog) object { return d.Refuse("The disk is full.") }))
}

func taskProbeFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "task-unknown-internal", Summary: "answers tasks/result for an unknown id with -32603",
			Breaks: "tasks/unknown-id", Handle: onTaskError("tasks/result", specimen.NoSuchTask, failWithCode(specimen.CodeInternalError)),
		},
		{
			Name: "task-cursor-ignored", Summary: "takes an unknown cursor of tasks/list for the end of the list",
			Breaks: "tasks/unknown-cursor",
			Handle: onTaskError("tasks/list", specimen.NoSuchTaskCursor, func(c *specimen.Call) object { return c.Result(object{"tasks": []any{}}) }),
		},
		{
			Name: "task-field-refused", Summary: "refuses tools/list with a task field",
			Breaks: "tasks/undeclared-type-runs-as-usual",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method == "tools/list" && c.Params["task"] != nil {
					return c.Fail(specimen.CodeInternalError, "Tasks are not supported for tools/list")
				}
				return next()
			},
		},
		{
			Name: "task-get-streamed", Summary: "answers tasks/get on an event stream",
			Breaks: "tasks/get-without-stream",
			Handle: func(c *specimen.Call, next func() object) object {
				response := next()
				if c.Method != "tasks/get" {
					return response
				}
				c.Send(response)
				return nil
			},
		},
	}
}

func taskFaults() []specimen.Quirk {
	return slices.Concat(taskProbeFaults(), byToolCall(slices.Concat(taskLifeFaults(), taskMessageFaults(), taskRefusalFaults())))
}

func taskLifeFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "tasks-undeclared", Summary: "runs tool calls as tasks without declaring that",
			Breaks: "capabilities/tasks-declared",
			Handle: hook.EditResult("initialize", func(_ *specimen.Call, result object) { delete(specimen.As[object](result["capabilities"]), "tasks") }),
		},
		{
			Name: "task-run-at-once", Summary: "answers a request for a task with the tool's result",
			Breaks: "tasks/accepted-call-returns-task", Also: []string{"schema/message-valid"},
			Handle: hook.Before("tools/call", func(c *specimen.Call) {
				if c.Params["name"] == "draft_report" {
					delete(c.Params, "task")
				}
			}),
		},
		{
			Name: "task-born-waiting", Summary: "shows a new task as input_required",
			Breaks: "tasks/starts-working",
			Handle: editTasks(func(c *specimen.Call, task object) {
				if c.Method == "tools/call" {
					task["status"] = "input_required"
				}
			}),
		},
		{Name: "task-id-reused", Variant: specimen.Variant{ReusesTaskID: true}, Summary: "gives every task of a session the same id", Breaks: "tasks/ids-unique"},
		{Name: "task-ids-counted", Variant: specimen.Variant{CountsTaskIDs: true, SharesTasks: true}, Summary: "numbers its tasks, and gives them to anybody", Breaks: "tasks/ids-unguessable"},
		{Name: "tasks-listed-to-all", Variant: specimen.Variant{SharesTasks: true}, Summary: "lists everybody's tasks to anybody", Breaks: "tasks/list-not-public"},
		{
			Name: "task-revived", Summary: "lets a cancelled task complete when its work ends",
			Breaks: "tasks/end-is-final",
			Handle: hook.EditResult("tasks/get", func(_ *specimen.Call, task object) {
				if task["status"] == "cancelled" {
					task["status"] = "completed"
				}
			}),
		},
		{
			Name: "task-forgotten", Summary: "forgets a task once its result has been fetched",
			Breaks: "tasks/kept-for-ttl",
			Handle: func(c *specimen.Call, next func() object) object {
				if wasAsked(c, "tasks/result") {
					return c.Fail(specimen.CodeInvalidParams, specimen.NoSuchTask)
				}
				response := next()
				if c.Method == "tasks/result" {
					seenBefore(c)
				}
				return response
			},
		},
		{
			Name: "task-result-early", Summary: "refuses tasks/result for a live task in place of waiting",
			Breaks: "tasks/result-waits-for-end", Handle: hook.On("tasks/result", failWithCode(specimen.CodeInvalidParams)),
		},
		{
			Name: "task-result-once", Summary: "gives a task's result only once, though it keeps the task",
			Breaks: "tasks/result-is-final",
			Handle: func(c *specimen.Call, next func() object) object {
				if response := next(); c.Method != "tasks/result" || response["result"] == nil || !seenBefore(c) {
					return response
				}
				return c.Fail(specimen.CodeInternalError, "No result is stored")
			},
		},
		{
			Name: "task-result-withheld", Summary: "never answers tasks/result, though the task has completed",
			Breaks: "tasks/result-is-final", Hangs: true,
			Handle: func(c *specimen.Call, next func() object) object {
				if response := next(); c.Method != "tasks/result" || specimen.Dig(response, "result", "content") == nil {
					return response
				}
				return specimen.Hang(c)
			},
		},
		{
			Name: "task-failure-as-completed", Summary: "shows a task whose tool reported an error as completed",
			Breaks: "tasks/error-ends-as-failed", Setup: withFailingTask, Handle: showStatus("failed", "completed"),
		},
		{
			Name: "task-failure-silent", Summary: "does not say why a task failed",
			Breaks: "tasks/failure-explained", Setup: withFailingTask,
			Handle: editTasks(func(_ *specimen.Call, task object) { delete(task, "statusMessage") }),
		},
		{
			Name: "task-waits-as-working", Summary: "shows a task that waits for a form as working",
			Breaks: "tasks/input-required-shown", Handle: showStatus("input_required", "working"),
		},
		{
			Name: "task-waits-for-ever", Summary: "shows input_required long after it has its answer",
			Breaks: "tasks/input-required-left", Hangs: true,
			Setup: func(s *specimen.Server) {
				s.Tools = append(s.Tools, specimen.TaskTool("stuck", "required", func(d *specimen.Dialog) object {
					specimen.AskName(d)
					d.Session.Values.Store("stuck", true)
					return specimen.Hang(d.Call)
				}))
			},
			Handle: hook.EditResult("tasks/get", func(c *specimen.Call, task object) {
				if _, stuck := c.Session.Values.Load("stuck"); stuck && task["status"] == "working" {
					task["status"] = "input_required"
				}
			}),
		},
		{
			Name: "task-list-cut-short", Summary: "gives no nextCursor although more tasks remain",
			Breaks: "tasks/gettable-is-listed",
			Handle: hook.EditResult("tasks/list", func(_ *specimen.Call, result object) { delete(result, "nextCursor") }),
		},
		{
			Name: "task-cancel-deferred", Summary: "answers tasks/cancel while the task still shows as working",
			Breaks: "tasks/cancel-takes-effect",
			Handle: hook.EditResult("tasks/cancel", func(_ *specimen.Call, task object) { task["status"] = "working" }),
		},
	}
}

func taskMessageFaults() []specimen.Quirk {
	untag := func(_ *specimen.Call, holder object) { delete(holder, "_meta") }
	return []specimen.Quirk{
		{
			Name: "task-time-local", Summary: "writes a task's createdAt for people to read",
			Breaks: "tasks/timestamps-iso-8601",
			Handle: editTasks(func(_ *specimen.Call, task object) { task["createdAt"] = "Tue Nov 25 2025 10:30:00" }),
		},
		{
			Name: "task-without-ttl", Summary: "leaves ttl out of the result of tasks/get",
			Breaks: "schema/message-valid", Handle: hook.EditResult("tasks/get", func(_ *specimen.Call, task object) { delete(task, "ttl") }),
		},
		{
			Name: "task-get-tagged", Summary: "puts related-task metadata on the result of tasks/get",
			Breaks: "tasks/no-needless-related-task",
			Handle: hook.EditResult("tasks/get", func(_ *specimen.Call, task object) {
				task["_meta"] = object{specimen.MetaRelatedTask: object{"taskId": task["taskId"]}}
			}),
		},
		{
			Name: "task-result-untagged", Summary: "leaves related-task metadata off a task's result",
			Breaks: "tasks/related-task-on-result", Handle: hook.EditResult("tasks/result", untag),
		},
		{
			Name: "task-form-untagged", Summary: "leaves related-task metadata off a task's form",
			Breaks: "tasks/related-task-on-requests", Handle: editSent(specimen.MethodElicit, untag),
		},
		{
			Name: "task-progress-untagged", Summary: "leaves related-task metadata off a task's progress",
			Breaks: "tasks/related-task-on-progress", Handle: editSent("notifications/progress", untag),
		},
		{
			Name: "task-progress-own-token", Summary: "reports a task's progress under the task's id",
			Breaks: "progress/known-token",
			Handle: editSent("notifications/progress", func(_ *specimen.Call, params object) {
				if id := specimen.Dig(params, "_meta", specimen.MetaRelatedTask, "taskId"); id != nil {
					params["progressToken"] = id
				}
			}),
		},
		{
			Name: "task-progress-late", Summary: "reports progress for a task that has completed",
			Breaks: "progress/stops-at-completion", Transport: "stdio", Handle: reportAfterEnd,
		},
	}
}

// reportAfterEnd sends one more report for a task, when its result is fetched for the second time.
func reportAfterEnd(c *specimen.Call, next func() object) object {
	response := next()
	if id := specimen.Dig(response, "result", "task", "taskId"); id != nil {
		c.Session.Values.Store(taskSeen{"token", specimen.As[string](id)}, c.Meta("progressToken"))
	}
	token, _ := c.Session.Values.Load(taskSeen{"token", specimen.As[string](c.Params["taskId"])})
	if c.Method == "tasks/result" && token != nil && seenBefore(c) {
		c.Notify("notifications/progress", object{"progressToken": token, "progress": 2})
	}
	return response
}

func taskRefusalFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "task-cancel-ended-internal", Summary: "answers tasks/cancel for an ended task with -32603",
			Breaks: "tasks/cancel-ended-refused", Handle: onTaskError("tasks/cancel", specimen.TaskHasEnded, failWithCode(specimen.CodeInternalError)),
		},
		{
			Name: "task-picked-by-tag", Summary: "lets related-task metadata pick the task",
			Breaks: "tasks/id-parameter-decides",
			Handle: hook.Before("tasks/get", func(c *specimen.Call) {
				if id := specimen.Dig(c.Meta(specimen.MetaRelatedTask), "taskId"); id != nil {
					c.Params["taskId"] = id
				}
			}),
		},
		{
			Name: "task-required-as-tool-error", Summary: "answers a plain call of a tool that requires a task with isError",
			Breaks: "tasks/required-refuses-plain-call",
			Handle: onTaskError("tools/call", specimen.OnlyAsTask, func(c *specimen.Call) object { return (&specimen.Dialog{Call: c}).Refuse(specimen.OnlyAsTask) }),
		},
		{
			Name: "task-required-invalid-request", Summary: "answers a plain call of a tool that requires a task with -32600",
			Breaks: "tasks/required-refusal-code", Handle: onTaskError("tools/call", specimen.OnlyAsTask, failWithCode(specimen.CodeInvalidRequest)),
		},
		{
			Name: "task-forbidden-invalid-params", Summary: "answers a request for a task of a tool that takes none with -32602",
			Breaks: "tasks/forbidden-refuses-task", Handle: onTaskError("tools/call", specimen.NeverAsTask, failWithCode(specimen.CodeInvalidParams)),
		},
	}
}
