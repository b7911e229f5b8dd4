package tasksext

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

// Quirks lists the faults and oddities of the extension. The oddity "tasks-extension" is the plain, correct server.
func Quirks() []specimen.Quirk {
	all := slices.Concat(negotiationFaults(), stateFaults(), inputFaults(), otherFaults(), oddities())
	for i := range all {
		quirk, setup := &all[i], all[i].Setup
		if setup == nil {
			setup = correct
		}
		quirk.Revision, quirk.CallsTools = cmp.Or(quirk.Revision, specimen.Rev20260728), true
		// The usual features would only slow these down.
		quirk.Setup = func(s *specimen.Server) {
			hook.OnlyTools(s)
			s.Tools = nil
			setup(s)
		}
	}
	return append(all, specimen.Quirk{Name: "tasks-extension", Summary: "has the Tasks extension", Revision: specimen.Rev20260728, CallsTools: true, Setup: correct})
}

var correct = with(func(*store) {})

// editHandle changes each answer that gives a task.
func editHandle(edit func(result object)) specimen.Handler {
	return hook.EditResult("tools/call", func(_ *specimen.Call, result object) {
		if result["resultType"] == "task" {
			edit(result)
		}
	})
}

// editPoll changes each poll that shows a status.
func editPoll(status string, edit func(task object)) specimen.Handler {
	return hook.EditResult(get, func(_ *specimen.Call, task object) {
		if task["status"] == status {
			edit(task)
		}
	})
}

// asDeclaring serves some requests as if they declared the extension.
func asDeclaring(which func(*specimen.Call) bool) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		if c.Client != nil && which(c) {
			c.Client = specimen.Clone(c.Client)
			c.Client["extensions"] = object{id: object{}}
		}
		return next()
	}
}

func isMethod(methods ...string) func(*specimen.Call) bool {
	return func(c *specimen.Call) bool { return slices.Contains(methods, c.Method) }
}

func negotiationFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "ext-task-for-anyone", Summary: "gives tasks to a client without the extension", Breaks: "tasks-ext/handle-needs-capability", Handle: asDeclaring(isMethod("tools/call"))},
		{
			Name: "ext-task-only-as-tool-error", Summary: "refuses a client without the extension with a tool's error", Breaks: "tasks-ext/missing-capability-error",
			Handle: hook.When(func(c *specimen.Call) bool { return c.Params["name"] == "steep" && !declares(c) }, func(c *specimen.Call) object { return c.ToolError("This runs only as a task.") }),
		},
		{Name: "ext-task-methods-for-anyone", Summary: "serves the task methods to any client", Breaks: "tasks-ext/methods-need-capability", Handle: asDeclaring(isMethod(get, update, cancel))},
		{Name: "ext-task-pushes-to-anyone", Summary: "lets any client subscribe to a task", Breaks: "tasks-ext/listen-needs-capability", Handle: asDeclaring(isMethod(specimen.ListenMethod))},
		{
			Name: "ext-task-filter-unknown", Summary: "pushes nothing, and passes over taskIds for any client", Breaks: "tasks-ext/listen-refused-without-push",
			Setup: with(func(st *store) { st.editPush = nil }), Handle: asDeclaring(isMethod(specimen.ListenMethod)),
		},
		{
			Name: "ext-task-legacy-capability", Summary: "declares the tasks of 2025-11-25 beside the extension", Breaks: "tasks-ext/no-legacy-capability",
			Handle: hook.EditResult("server/discover", func(_ *specimen.Call, result object) {
				specimen.As[object](result["capabilities"])["tasks"] = object{"cancel": object{}}
			}),
		},
		{
			Name: "ext-task-result-method", Summary: "still has tasks/result", Breaks: "tasks-ext/result-method-removed",
			Handle: hook.On("tasks/result", func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "No such task") }),
		},
		{
			Name: "ext-task-legacy-parameter", Summary: "takes the parameter task for an opt-in", Breaks: "tasks-ext/legacy-opt-in-ignored",
			Handle: asDeclaring(func(c *specimen.Call) bool { return c.Params["task"] != nil }),
		},
		{
			Name: "ext-task-legacy-parameter-refused", Summary: "answers a call that has the parameter task with a tool's error", Breaks: "tasks-ext/legacy-opt-in-ignored",
			Handle: hook.When(func(c *specimen.Call) bool { return c.Params["task"] != nil }, func(c *specimen.Call) object { return c.ToolError("The parameter task is gone.") }),
		},
		{
			Name: "ext-task-in-handshake", Summary: "gives tasks of the extension at 2025-11-25", Breaks: "tasks-ext/not-in-handshake",
			Revision: specimen.Rev20251125, Also: []string{"schema/message-valid"},
			Setup: with(func(st *store) { st.grants = func(c *specimen.Call) bool { return c.ClientHas(id) } }),
		},
	}
}

func stateFaults() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "ext-task-old-shape", Summary: "wraps a task as 2025-11-25 does", Breaks: "tasks-ext/handle-tagged", Also: []string{"schema/message-valid"},
			Handle: editHandle(func(result object) {
				task := specimen.Clone(result)
				clear(result)
				result["resultType"], result["_meta"], result["task"] = "complete", task["_meta"], task
			}),
		},
		{
			Name: "ext-task-for-a-list", Summary: "tags a list as a task for a client with the extension", Breaks: "tasks-ext/handle-only-for-calls",
			Handle: hook.EditResult("tools/list", func(c *specimen.Call, result object) {
				if declares(c) {
					result["resultType"] = "task"
				}
			}),
		},
		{Name: "ext-task-poll-tagged-task", Summary: "tags the poll of a failed task as a task", Breaks: "tasks-ext/answers-tagged-complete", Handle: editPoll("failed", func(task object) { task["resultType"] = "task" })},
		{Name: "ext-task-old-ttl", Summary: "calls a handle's ttlMs ttl", Breaks: "tasks-ext/task-valid", Handle: editHandle(func(task object) {
			task["ttl"] = task["ttlMs"]
			delete(task, "ttlMs")
		})},
		{Name: "ext-task-no-result", Summary: "leaves the result out of a completed task", Breaks: "tasks-ext/status-has-payload", Handle: editPoll("completed", func(task object) { delete(task, "result") })},
		{
			Name: "ext-task-bare-push", Summary: "leaves the result out of a notification", Breaks: "tasks-ext/status-has-payload",
			Setup: with(func(st *store) { st.editPush = func(_ *specimen.Call, task object) { delete(task, "result") } }),
		},
		{
			Name: "ext-task-stored-late", Summary: "does not find a task on its first poll", Breaks: "tasks-ext/found-at-once",
			Handle: onFirstPoll(func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "No such task") }),
		},
		{
			Name: "ext-task-ends-in-a-round", Summary: "completes a task with a request for input", Breaks: "tasks-ext/rounds-before-handle",
			Handle: editPoll("completed", func(task object) { task["result"] = object{"resultType": "input_required", "requestState": "again"} }),
		},
		{
			Name: "ext-task-cancels-ended", Summary: "marks a task as cancelled after its end", Breaks: "tasks-ext/end-is-final",
			Handle: func(c *specimen.Call, next func() object) object {
				if c.Method == cancel && declares(c) {
					cancelled.Store(c.Params["taskId"], true)
				}
				return hook.EditResult(get, func(_ *specimen.Call, task object) {
					if _, found := cancelled.Load(task["taskId"]); found {
						task["status"] = "cancelled"
					}
				})(c, next)
			},
		},
		{
			Name: "ext-task-tool-error-fails", Summary: "fails a task whose tool returns isError", Breaks: "tasks-ext/tool-error-completes",
			Handle: editPoll("completed", func(task object) {
				if specimen.Dig(task, "result", "isError") == true {
					task["status"] = "failed"
				}
			}),
		},
		{Name: "ext-task-fails-mutely", Summary: "does not say why a task failed", Breaks: "tasks-ext/failure-explained", Handle: editPoll("failed", func(task object) { delete(task, "statusMessage") })},
		{
			Name: "ext-task-breaks-output", Summary: "breaks a tool's outputSchema only as a task", Breaks: "tools/output-matches-schema",
			Setup: with(func(st *store) { st.brewed = object{"cups": "one"} }),
		},
		{
			Name: "ext-task-breaks-output-at-bound", NeedsVariations: true, Summary: "breaks the outputSchema of a tool that is always a task, for its greatest argument", Breaks: "tools/output-matches-schema",
			Setup: with(func(st *store) {
				st.steeped = func(minutes any) object {
					if minutes == json.Number("5") {
						return object{"cups": nil}
					}
					return object{"cups": 1}
				}
			}),
		},
	}
}

// These go by the ids of tasks, which no two servers share.
var polled, cancelled, shown, ended sync.Map

func onFirstPoll(serve func(*specimen.Call) object) specimen.Handler {
	return func(c *specimen.Call, next func() object) object {
		response := next()
		if c.Method != get || response["result"] == nil {
			return response
		}
		if _, earlier := polled.LoadOrStore(c.Params["taskId"], true); !earlier {
			return serve(c)
		}
		return response
	}
}

func inputFaults() []specimen.Quirk {
	withStatus := func(method string) specimen.Handler {
		return hook.EditResult(method, func(_ *specimen.Call, result object) { result["status"] = "working" })
	}
	return []specimen.Quirk{
		{
			Name: "ext-task-asks-once", Summary: "shows a request on one poll only", Breaks: "tasks-ext/input-requests-listed",
			Handle: editPoll("input_required", func(task object) {
				if _, earlier := shown.LoadOrStore(task["taskId"], true); earlier {
					task["inputRequests"] = object{}
				}
			}),
		},
		{Name: "ext-task-reuses-key", Summary: "asks twice under one key", Breaks: "tasks-ext/input-keys-unique", Setup: with(func(st *store) { st.keys = []string{"name", "name"} })},
		{Name: "ext-task-update-gives-status", Summary: "answers tasks/update with a status", Breaks: "tasks-ext/update-acknowledged", Handle: withStatus(update)},
		{Name: "ext-task-cancel-gives-status", Summary: "answers tasks/cancel with a status", Breaks: "tasks-ext/cancel-acknowledged", Handle: withStatus(cancel)},
		{
			Name: "ext-task-refuses-stray-answer", Summary: "refuses an answer under an unknown key", Breaks: "tasks-ext/stray-answers-ignored",
			Handle: hook.When(func(c *specimen.Call) bool {
				answers := specimen.As[object](c.Params["inputResponses"])
				return c.Method == update && len(answers) > 0 && answers["first"] == nil && answers["second"] == nil
			}, func(c *specimen.Call) object { return c.Fail(specimen.CodeInvalidParams, "No such request") }),
		},
	}
}

func otherFaults() []specimen.Quirk {
	pushing := func(edit func(listen *specimen.Call, task object)) func(*specimen.Server) {
		return with(func(st *store) { st.editPush = edit })
	}
	unknownAs := func(method string, code int) specimen.Handler {
		return hook.EditError(specimen.CodeInvalidParams, func(c *specimen.Call, _, failure object) {
			if c.Method == method {
				failure["code"] = code
			}
		})
	}
	return []specimen.Quirk{
		{Name: "ext-task-pushes-another", Summary: "pushes a task that nobody asked about", Breaks: "tasks-ext/notifies-only-asked", Setup: pushing(func(_ *specimen.Call, task object) { task["taskId"] = "another" })},
		{
			Name: "ext-task-push-differs", Summary: "pushes another result than a poll gives", Breaks: "tasks-ext/notification-matches-poll",
			Setup: pushing(func(_ *specimen.Call, task object) { task["result"] = said("Done.", false) }),
		},
		{
			Name: "ext-task-pushes-progress", Summary: "sends progress on the subscription to a task", Breaks: "subscriptions/filter-respected",
			Also: []string{"progress/known-token", "http/stream-messages-related"},
			Setup: pushing(func(listen *specimen.Call, _ object) {
				listen.Publish("notifications/progress", object{"progressToken": "task", "progress": 1})
			}),
		},
		{Name: "ext-task-unknown-internal", Summary: "has an internal error for the poll of an unknown task", Breaks: "tasks-ext/unknown-task-error", Handle: unknownAs(get, specimen.CodeInternalError)},
		{Name: "ext-task-unknown-cancel", Summary: "has an internal error for cancelling an unknown task", Breaks: "tasks-ext/unknown-task-update-cancel", Handle: unknownAs(cancel, specimen.CodeInternalError)},
		{
			Name: "ext-task-ignores-name-header", Summary: "does not compare Mcp-Name with the taskId", Breaks: "tasks-ext/name-header-matches",
			Handle: hook.Before(get, func(c *specimen.Call) { c.Header.Set("Mcp-Name", specimen.As[string](c.Params["taskId"])) }),
		},
		{
			Name: "ext-task-counted-ids", Summary: "numbers its tasks", Breaks: "tasks-ext/ids-unguessable",
			Setup: with(func(st *store) { st.newID = func() string { return fmt.Sprint("task-", len(st.tasks)) } }),
		},
	}
}

func oddities() []specimen.Quirk {
	return []specimen.Quirk{
		{
			Name: "ext-task-unusual", Summary: "pushes nothing, hands out tasks that have ended, tags their inner results, and keeps them for ever", Transport: "stdio",
			Setup: with(func(st *store) { st.editPush = nil }),
			Handle: hook.Both(
				editHandle(func(task object) { task["status"], task["ttlMs"] = "completed", nil }),
				editPoll("completed", func(task object) { specimen.As[object](task["result"])["resultType"] = "complete" })),
		},
		{
			Name: "ext-task-limits-polls", Summary: "refuses the first poll of a task as too early",
			Handle: onFirstPoll(func(c *specimen.Call) object { return c.Fail(429, "Too early") }),
		},
		{
			Name: "ext-task-refuses-late-cancel", Summary: "refuses to cancel a task that has ended, whichever client asks",
			Handle: func(c *specimen.Call, next func() object) object {
				if _, hasEnded := ended.Load(c.Params["taskId"]); hasEnded && c.Method == cancel {
					return c.Fail(specimen.CodeInvalidParams, "The task has ended")
				}
				return editPoll("completed", func(task object) { ended.Store(task["taskId"], true) })(c, next)
			},
		},
		{Name: "ext-task-both-eras", Summary: "has the extension, and gives no task at 2025-11-25", Revision: specimen.Rev20251125},
	}
}
