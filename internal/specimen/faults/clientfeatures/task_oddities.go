package clientfeatures

import (
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/hook"
)

func taskOddities() []specimen.Quirk {
	return byToolCall([]specimen.Quirk{
		{
			Name: "tasks-not-offered", Summary: "marks tools with taskSupport but declares no tasks, and so ignores the task field",
			Setup: func(s *specimen.Server) { delete(s.Capabilities, "tasks") },
		},
		{
			Name: "tasks-open-by-id", Variant: specimen.Variant{SharesTasks: true}, Summary: "offers neither tasks/list nor tasks/cancel, and gives a task to anybody with its random id",
			Setup: func(s *specimen.Server) {
				s.Capabilities["tasks"] = object{"requests": specimen.Dig(s.Capabilities, "tasks", "requests")}
			},
		},
		{Name: "task-ids-counted-per-session", Variant: specimen.Variant{CountsTaskIDs: true}, Summary: "numbers its tasks, which only their own session can reach"},
		{
			Name: "task-cancelled-vanishes", Summary: "drops a task as soon as it is cancelled",
			Handle: func(c *specimen.Call, next func() object) object {
				if response := next(); c.Method != "tasks/get" || specimen.Dig(response, "result", "status") != "cancelled" {
					return response
				}
				return c.Fail(specimen.CodeInvalidParams, specimen.NoSuchTask)
			},
		},
		{
			Name: "task-ends-before-cancel", Summary: "completes each task just before its cancellation arrives",
			Setup: func(s *specimen.Server) {
				cancel, result := s.Methods["tasks/cancel"], s.Methods["tasks/result"]
				s.Methods["tasks/cancel"] = specimen.Method{Capability: cancel.Capability, Only: cancel.Only, Serve: func(c *specimen.Call) object {
					result.Serve(c)
					return cancel.Serve(c)
				}}
			},
			Handle: hook.Before("tools/call", func(c *specimen.Call) { c.Client = object{} }),
		},
		{
			Name: "task-unlimited-and-offset", Summary: "keeps tasks without limit, suggests no pollInterval, and writes times with an offset and a fraction",
			Handle: editTasks(func(_ *specimen.Call, task object) {
				task["ttl"], task["createdAt"] = nil, "2025-11-25T10:30:00.123456+05:30"
				delete(task, "pollInterval")
			}),
		},
		{
			Name: "task-status-notified", Summary: "sends a status notification, which may be stale, ahead of a task's result",
			Handle: hook.EditResult("tasks/result", func(c *specimen.Call, _ object) {
				now := time.Now().UTC().Format(time.RFC3339)
				c.Notify("notifications/tasks/status", object{"taskId": c.Params["taskId"], "status": "working", "ttl": nil, "createdAt": now, "lastUpdatedAt": now})
			}),
		},
		{
			Name: "tasks-fail", Summary: "has a task that ends in a tool error, and one that ends in a JSON-RPC error",
			Setup: func(s *specimen.Server) {
				withFailingTask(s)
				s.Tools = append(s.Tools, specimen.TaskTool("broken", "required", func(d *specimen.Dialog) object { return d.Fail(specimen.CodeInternalError, "The archive is gone") }))
			},
		},
		{
			Name: "task-slow", Summary: "has a task that outlasts the timeout", Hangs: true,
			Setup: func(s *specimen.Server) {
				s.Tools = append(s.Tools, specimen.TaskTool("slow_task", "required", func(d *specimen.Dialog) object { return specimen.Hang(d.Call) }))
			},
		},
	})
}
