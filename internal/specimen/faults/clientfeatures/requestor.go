package clientfeatures

import (
	"encoding/json"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// delegating adds a tool that has the client sample as a task, and then does what follow does with the task.
func delegating(follow func(d *specimen.Dialog, requestID any, task object)) func(*specimen.Server) {
	return withAskingTool(func(d *specimen.Dialog) object {
		if !d.Can("sampling") {
			return d.Lacks(object{"sampling": object{}})
		}
		params := object{"messages": []object{{"role": "user", "content": specimen.TextBlock("Take your time.")}}, "maxTokens": 10}
		if d.Can("tasks", "requests", "sampling", "createMessage") {
			params["task"] = object{}
		}
		response := d.Call.Ask(specimen.MethodSample, params)
		if task := specimen.As[object](specimen.Dig(response, "result", "task")); task != nil {
			follow(d, response["id"], task)
		}
		return d.Say("Done.")
	})
}

func pollUntilEnd(d *specimen.Dialog, task object, pause time.Duration) {
	for status := task["status"]; status == "working"; status = d.AskAbout("tasks/get", task) {
		select {
		case <-time.After(pause):
		case <-d.Ctx.Done():
			return
		}
	}
	d.AskAbout("tasks/result", task)
}

func requestorQuirks() []specimen.Quirk {
	return byToolCall([]specimen.Quirk{
		{
			Name: "requestor-polls", Summary: "has the client sample as a task, and polls it at the suggested interval",
			Setup: delegating(func(d *specimen.Dialog, _ any, task object) {
				interval, _ := specimen.As[json.Number](task["pollInterval"]).Int64()
				d.AskAbout("tasks/get", task)
				pollUntilEnd(d, task, time.Duration(interval)*time.Millisecond)
			}),
		},
		{
			Name: "requestor-cancels", Summary: "has the client sample as a task, lists it and cancels it",
			Setup: delegating(func(d *specimen.Dialog, _ any, task object) {
				d.Call.Ask("tasks/list", nil)
				d.AskAbout("tasks/cancel", task)
			}),
		},
		{
			Name: "requestor-tasks-assumed", Summary: "asks any client that samples for a task",
			Breaks: "tasks/asked-only-if-declared",
			Setup:  delegating(func(d *specimen.Dialog, _ any, task object) { d.AskAbout("tasks/result", task) }),
			Handle: assume("tasks", object{"requests": object{"sampling": object{"createMessage": object{}}}}, false),
		},
		{
			Name: "requestor-hasty", Summary: "polls the client's task without a pause",
			Breaks: "tasks/requestor-keeps-interval",
			Setup:  delegating(func(d *specimen.Dialog, _ any, task object) { pollUntilEnd(d, task, 0) }),
		},
		{
			Name: "requestor-awaits-notice", Summary: "waits for a notification that the client's task has ended",
			Breaks: "tasks/requestor-follows-up", Hangs: true,
			Setup: delegating(func(d *specimen.Dialog, _ any, _ object) { specimen.Hang(d.Call) }),
		},
		{
			Name: "requestor-cancels-by-notice", Summary: "withdraws the client's task with notifications/cancelled",
			Breaks: "cancellation/own-requests-only",
			Setup: delegating(func(d *specimen.Dialog, requestID any, task object) {
				d.AskAbout("tasks/get", task)
				d.Notify("notifications/cancelled", object{"requestId": requestID})
			}),
		},
	})
}
