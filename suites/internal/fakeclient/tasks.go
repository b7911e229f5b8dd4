package fakeclient

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const (
	// TaskDuration is both how long a task of ours works and the pollInterval that it suggests.
	TaskDuration = 500 * time.Millisecond
	// MaxPolls is more polls than a server can make within one interval while keeping to it.
	MaxPolls = 3
)

// task is a task that the client runs for the server. The fake client's lock guards what changes.
type task struct {
	id      string
	Created time.Time
	Request *transcript.Event
	result  harness.Object

	status     string
	updated    time.Time
	Polls      int
	ExcessPoll *transcript.Event // the poll that was too many
	EndIsKnown bool              // to the server
}

func (t *task) describe() harness.Object {
	return harness.Object{
		"taskId": t.id, "status": t.status, "ttl": nil, "pollInterval": TaskDuration.Milliseconds(),
		"createdAt": t.Created.UTC().Format(time.RFC3339), "lastUpdatedAt": t.updated.UTC().Format(time.RFC3339),
	}
}

func (t *task) end(status string) {
	if t.status == "working" {
		t.status, t.updated = status, time.Now()
	}
	t.EndIsKnown = true
}

func (p *Client) startTask(request *transcript.Event, result harness.Object) harness.Object {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &task{id: rand.Text(), Created: time.Now(), updated: time.Now(), status: "working", Request: request, result: maps.Clone(result)}
	t.result["_meta"] = traffic.RelatedTo(t.id)
	p.tasks = append(p.tasks, t)
	return harness.Object{"result": harness.Object{"task": t.describe()}}
}

// answerAboutTasks serves the task methods. It returns nil for any other request.
func (p *Client) answerAboutTasks(request *transcript.Event) harness.Object {
	if !traffic.IsTaskMethod(request.Method()) || !p.Declared.Get("tasks").Exists() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	params := request.Message.Params()
	if request.Method() == "tasks/list" && !params.Get("cursor").Exists() {
		all := []harness.Object{}
		for _, t := range p.tasks {
			all = append(all, t.describe())
		}
		return harness.Object{"result": harness.Object{"tasks": all}}
	}
	i := slices.IndexFunc(p.tasks, func(t *task) bool { return t.id == params.Get("taskId").Text() })
	if i < 0 {
		return Error(spec.CodeInvalidParams, "No such task or cursor")
	}
	return p.tasks[i].answer(request)
}

func (t *task) answer(request *transcript.Event) harness.Object {
	switch request.Method() {
	case "tasks/result":
		if t.end("completed"); t.status == "cancelled" {
			return Error(spec.CodeInvalidParams, "The task was cancelled")
		}
		return harness.Object{"result": t.result}
	case "tasks/cancel":
		if t.status != "working" {
			return Error(spec.CodeInvalidParams, "The task has ended")
		}
		t.end("cancelled")
	default:
		t.Polls++
		isEarly := request.Time.Sub(t.Created) < TaskDuration
		if isEarly && t.Polls == MaxPolls {
			t.ExcessPoll = request
		}
		if !isEarly || t.ExcessPoll != nil {
			t.end("completed")
		}
	}
	return harness.Object{"result": t.describe()}
}

// RecordedTasks returns the present state of the tasks that the server asked for in the course of the latest call.
func (p *Client) RecordedTasks() (tasks []task) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range p.tasks[p.earlierTasks:] {
		tasks = append(tasks, *t)
	}
	return tasks
}
