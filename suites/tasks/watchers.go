package tasks

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/schemas/protocol"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

var watchChecks = []*harness.Check{timestamps, idsUnique, endIsFinal, tagOmitted, getPlain, progressTagged}

// taskCheck fills in what the checks of a server's own tasks have in common.
func taskCheck(check harness.Check) *harness.Check {
	check.Revisions, check.Needs, check.CallsTools = spec.Only(spec.V20251125), traffic.TaskCalls, true
	return &check
}

func taskHasEnded(task transcript.Value) bool {
	return slices.Contains([]string{"completed", "failed", "cancelled"}, task.Get("status").Text())
}

// createdTask returns the task that an event gives in answer to a request for one.
func createdTask(e *transcript.Event) (transcript.Value, bool) {
	task := e.Message.Result().Get("task")
	return task, e.IsAnswer() && e.Request.Message.Params().Get("task").Exists() && task.Get("taskId").IsString()
}

// tasksIn returns the server's tasks that an event describes.
func tasksIn(e *transcript.Event) []transcript.Value {
	if task, created := createdTask(e); created {
		return []transcript.Value{task}
	}
	if params, is := e.Notification("notifications/tasks/status"); is {
		return []transcript.Value{params}
	}
	switch result, succeeded := e.ResultOf(e.Method()); {
	case succeeded && e.Method() == "tasks/list":
		return result.Get("tasks").Items()
	case succeeded && (e.Method() == "tasks/get" || e.Method() == "tasks/cancel"):
		return []transcript.Value{result}
	}
	return nil
}

var timestamps = taskCheck(harness.Check{
	ID: "tasks/timestamps-iso-8601", Level: spec.Must, Section: section.Tasks + "ttl-and-resource-management",
	Rule:   "A task's createdAt and lastUpdatedAt are ISO 8601 timestamps.",
	Passes: "A date and a time, with any fraction and any offset.",
	Fix:    "Write them as RFC 3339 does, as in 2025-11-25T10:30:00Z.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		for _, task := range tasksIn(e) {
			for _, stamp := range []transcript.Value{task.Get("createdAt"), task.Get("lastUpdatedAt")} {
				if stamp.IsString() {
					w.That(protocol.IsTimestamp(stamp.Text()), stamp, "%s is %s, which is not an ISO 8601 timestamp.", stamp.Path(), stamp)
				}
			}
		}
	}),
})

var idsUnique = taskCheck(harness.Check{
	ID: "tasks/ids-unique", Level: spec.Must, Section: section.Tasks + "task-id-requirements",
	Rule:   "The server gives each task an id of its own making that no other task has.",
	Passes: "No two tasks that were created on one connection share an id.",
	Fix:    "Make a random id for each task, and do not derive it from the tool or its arguments.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		seen := map[traffic.Digest]bool{}
		return func(e *transcript.Event) {
			if task, created := createdTask(e); created && len(seen) < traffic.MaxRemembered {
				if id := task.Get("taskId"); len(seen) > 0 {
					w.About(e.Item()).That(!seen[traffic.DigestOf(id.Text())], id, "The server gave a second task the id %s.", id)
				}
				seen[traffic.DigestOf(task.Get("taskId").Text())] = true
			}
		}
	},
})

var endIsFinal = taskCheck(harness.Check{
	ID: "tasks/end-is-final", Level: spec.Must, Section: section.Tasks + "task-status-lifecycle",
	Also:   []spec.Section{section.Tasks + "task-cancellation"},
	Rule:   "A task that has completed, failed or been cancelled keeps that status.",
	Sends:  "tasks/get for each task after its end, and for a cancelled one again once another has run its course.",
	Passes: "The same status, or a task that is gone. A live status counts only in answer to a request sent after the end was known.",
	Fix:    "Refuse any change of status once it is terminal, above all when cancelled work finishes.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		type ending struct {
			status string
			known  time.Time
		}
		endings := map[traffic.Digest]ending{}
		return func(e *transcript.Event) {
			for _, task := range tasksIn(e) {
				id, status := task.Get("taskId"), task.Get("status")
				end, hasEnded := endings[traffic.DigestOf(id.Text())]
				_, isNew := createdTask(e)
				switch {
				case isNew && hasEnded && !end.known.After(e.Request.Time):
					delete(endings, traffic.DigestOf(id.Text())) // the id was reused, which is another finding
				case hasEnded && (taskHasEnded(task) || (e.IsAnswer() && e.Request.Time.After(end.known))):
					w.That(status.Text() == end.status, status, "The task %s was %s, and is now %s.", id, end.status, status)
				case !hasEnded && taskHasEnded(task) && id.IsString() && len(endings) < traffic.MaxRemembered:
					endings[traffic.DigestOf(id.Text())] = ending{status.Text(), e.Time}
				}
			}
		}
	},
})

var tagOmitted = &harness.Check{
	ID: "tasks/no-needless-related-task", Level: spec.Should, Revisions: spec.Only(spec.V20251125), CallsTools: true,
	Section: section.Tasks + "associating-task-related-messages",
	Also:    []spec.Section{section.Tasks + "task-notifications", section.Tasks + "related-task-metadata"},
	Rule:    "Status notifications, the results of tasks/get, tasks/list and tasks/cancel, and the server's own requests about a task do not repeat its id as related-task metadata.",
	Passes:  "They have no io.modelcontextprotocol/related-task for that task in _meta.",
	Fix:     "Leave the metadata out where taskId already names the task.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		j, params := w.About(e.Method()), e.Message.Params()
		const message = "The server put related-task metadata on %s, where taskId already names the task."
		switch method := e.Method(); {
		case e.Message.IsRequest() && traffic.IsTaskMethod(method):
			// It may rightly name a task of the server's own, in the course of which it asks.
			j.That(!traffic.RelatedTask(params).Exists() || !traffic.RelatedTask(params).Equal(params.Get("taskId")), traffic.RelatedTask(params), message, "its request for "+method)
		case method == "notifications/tasks/status":
			j.That(!traffic.RelatedTask(params).Exists(), traffic.RelatedTask(params), message, method)
		case traffic.IsTaskMethod(method) && len(tasksIn(e)) > 0:
			tag := traffic.RelatedTask(e.Message.Result())
			j.That(!tag.Exists(), tag, message, "the result of "+method)
		}
	}),
}

var getPlain = &harness.Check{
	ID: "tasks/get-without-stream", Level: spec.Should, Revisions: spec.Only(spec.V20251125), Transports: spec.On(spec.HTTP), Needs: "tasks.requests",
	Section: section.Tasks + "input-required-status",
	Also:    []spec.Section{section.Tasks + "getting-tasks"},
	Rule:    "Where it can, the server answers tasks/get with plain JSON.",
	Passes:  "The answer to tasks/get does not come as an event stream.",
	Fix:     "Answer tasks/get with application/json: a client that polls wants no stream.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		if e.IsAnswer() && e.Method() == "tasks/get" && e.HTTP != nil {
			w.That(!e.HTTP.IsStream(), e, "The server opened an event stream to answer tasks/get.")
		}
	}),
}

// The token of a task's progress, and its end, are judged with all other progress.
var progressTagged = taskCheck(harness.Check{
	ID: "tasks/related-task-on-progress", Level: spec.Advice, Section: section.Tasks + "associating-task-related-messages",
	Also:   []spec.Section{section.Tasks + "task-progress-notifications"},
	Rule:   "A task's progress notifications carry related-task metadata. The text asks for it on all of a task's messages, but the token identifies these too.",
	Sends:  "A progressToken with each request for a task.",
	Passes: "Each that comes after the task was created names it in _meta.",
	Fix:    "Add io.modelcontextprotocol/related-task to the _meta of whatever the task sends.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		creations := map[string]*transcript.Event{} // the requests, by their token
		return func(e *transcript.Event) {
			if _, created := createdTask(e); created && traffic.ProgressTokenOf(e.Request).Exists() {
				creations[traffic.ProgressTokenOf(e.Request).Key()] = e.Request
			}
			if params, is := e.Notification("notifications/progress"); is {
				if request, tag := creations[params.Get("progressToken").Key()], traffic.RelatedTask(params); request != nil {
					w.About(request.Item()).That(tag.IsString(), tag, "The task reported progress without naming itself in related-task metadata.")
				}
			}
		}
	},
})
