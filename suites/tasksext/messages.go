package tasksext

import (
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// messages judges what each message says of a task, whichever scenario made that.
var messages = &harness.Watcher{
	Name:      "messages about tasks",
	Revisions: spec.Tasks.Revisions,
	Judges: []*harness.Check{
		taskValid, statusHasPayload, handleTagged, handleNeedsCapability, legacyIgnored, handleOnlyForCalls,
		answersComplete, roundsBeforeHandle, toolErrorCompletes, failureExplained, notifiesOnlyAsked,
	},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		return (&watcher{Watch: w, subscribed: map[traffic.Digest]bool{}}).see
	},
}

type watcher struct {
	*harness.Watch
	tools      taskrun.Tools
	subscribed map[traffic.Digest]bool
}

func (w *watcher) see(e *transcript.Event) {
	w.tools.Note(e)
	params, result := e.Message.Params(), e.Message.Result()
	switch method := e.Method(); {
	case e.Kind == transcript.Sent && method == traffic.ListenMethod:
		for _, id := range params.Get("notifications", "taskIds").Items() {
			w.subscribed[traffic.DigestOf(id.Text())] = true
		}
	case e.Kind != transcript.Received || !e.Revision.IsStateless():
	case e.Message.IsNotification() && method == acknowledged:
		for _, id := range params.Get("notifications", "taskIds").Items() {
			w.judgeAsked(id, "The acknowledgment of a subscription")
		}
	case e.Message.IsNotification() && method == taskrun.Notification:
		w.judgeAsked(params.Get("taskId"), "A notification")
		w.judgeState(params, "The server's "+method)
	case !e.IsAnswer() || !e.Message.IsResult() || !result.IsObject():
	case method == "tools/call":
		w.judgeCall(e, result)
	case spec.Tasks.Method(method).IsKnown():
		w.judgeAnswer(e, result)
	case taskrun.IsHandle(result) || w.isDeclaredFor(e):
		w.For(handleOnlyForCalls).About(method).That(!taskrun.IsHandle(result), result.Get("resultType"), "The server answered %s with a task.", method)
	}
}

func (w *watcher) isDeclaredFor(e *transcript.Event) bool {
	return w.ClientCapabilities(e).Get("extensions", spec.Tasks.ID).Exists()
}

func (w *watcher) judgeAsked(id transcript.Value, what string) {
	if id.IsString() {
		w.For(notifiesOnlyAsked).That(w.subscribed[traffic.DigestOf(id.Text())], id, "%s names the task %s, which no subscription asked about.", what, id)
	}
}

// untaggedTask returns a task that stands in place of a tool's content, flat or in the wrapper of 2025-11-25. It may be absent.
func untaggedTask(result transcript.Value) transcript.Value {
	for _, task := range []transcript.Value{result, result.Get("task")} {
		if task.Get("taskId").IsString() && task.Get("status").IsString() && result.Get("content").Len() == 0 {
			return task
		}
	}
	return transcript.Value{}
}

func (w *watcher) judgeCall(e *transcript.Event, result transcript.Value) {
	tool, isTagged := e.Item(), taskrun.IsHandle(result)
	if !isTagged && !untaggedTask(result).Exists() {
		return
	}
	switch isLegacy := e.Request.Message.Params().Get("task").Exists() || w.ClientCapabilities(e).Get("tasks").Exists(); {
	case !w.isDeclaredFor(e) && isLegacy:
		w.For(legacyIgnored).About(tool).Fail(result, "The tool %q gave a task to a request that asks for one only in the way of 2025-11-25.", tool)
	case !w.isDeclaredFor(e):
		w.For(handleNeedsCapability).About(tool).Fail(result, "The tool %q gave a task to a request that does not declare %s.", tool, spec.Tasks.ID)
	case result.Get("task", "taskId").Exists() && !result.Get("taskId").Exists():
		w.For(handleTagged).About(tool).Fail(result.Get("task"), "The tool %q gave its task inside the member task, as 2025-11-25 has it.", tool)
	case w.For(handleTagged).About(tool).That(isTagged, result.Get("resultType"), "The tool %q gave a task with %s as the resultType.", tool, result.Get("resultType")):
		schemas.Judge(w.For(taskValid).About(tool), "task", result, "The answer to tools/call")
	}
}

func (w *watcher) judgeAnswer(e *transcript.Event, result transcript.Value) {
	kind := result.Get("resultType")
	w.For(answersComplete).About(e.Method()).That(kind.Text() == "complete", kind, "The answer to %s has %s as its resultType.", e.Method(), kind)
	asked := e.Request.Message.Params().Get("taskId")
	switch id := result.Get("taskId"); {
	case e.Method() != taskrun.Get:
	case id.IsString() && !id.Equal(asked):
		w.For(taskValid).Fail(id, "A poll for the task %s gave the task %s.", asked, id)
	default:
		w.judgeState(result, "The answer to "+taskrun.Get)
	}
}

// judgeState takes a task as a poll or a notification gives it.
func (w *watcher) judgeState(task transcript.Value, what string) {
	about := func(check *harness.Check) harness.Judge { return w.For(check).About(w.tools.Of(task)) }
	schemas.Judge(about(taskValid), "task", task, what)
	status, result := taskrun.StatusOf(task), task.Get("result")
	switch status {
	case taskrun.Completed:
		if !result.IsObject() {
			break
		}
		if !about(roundsBeforeHandle).That(!traffic.NeedsInput(transcript.Message{Value: task}), result, "A task completed with a result that asks for input, which no client can give by then.") {
			return
		}
		if result.Get("isError").IsTrue() {
			about(toolErrorCompletes).Pass()
		}
	case taskrun.Failed:
		for _, held := range []transcript.Value{result, task.Get("error")} {
			if held.Get("isError").IsTrue() {
				about(toolErrorCompletes).Fail(task.Get("status"), "A task whose tool returned isError has the status failed.")
				return
			}
		}
		if message := task.Get("statusMessage"); task.Event().IsAnswer() {
			about(failureExplained).That(strings.TrimSpace(message.Text()) != "", message, "A failed task has %s as its statusMessage.", message)
		}
	default:
	}
	if slices.Contains([]taskrun.Status{taskrun.InputRequired, taskrun.Completed, taskrun.Failed}, status) {
		schemas.Judge(about(statusHasPayload), string(status), task, what)
	}
}
