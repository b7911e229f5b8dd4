// Package taskrun follows a tool call that became a task of the Tasks extension to its result.
package taskrun

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// The extension's methods.
const (
	Get          = "tasks/get"
	Update       = "tasks/update"
	Cancel       = "tasks/cancel"
	Notification = "notifications/tasks"
)

// Status is how far a task has come.
type Status string

// The statuses.
const (
	Working       Status = "working"
	InputRequired Status = "input_required"
	Completed     Status = "completed"
	Failed        Status = "failed"
	Cancelled     Status = "cancelled"
)

// StatusOf returns that of a task as the server describes it.
func StatusOf(task transcript.Value) Status { return Status(task.Get("status").Text()) }

// HasEnded reports whether the status is a terminal one.
func (s Status) HasEnded() bool { return slices.Contains([]Status{Completed, Failed, Cancelled}, s) }

// IsHandle reports whether a result is tagged as a task.
func IsHandle(result transcript.Value) bool { return result.Get("resultType").Text() == "task" }

// IsDemanded reports whether a request was refused for want of the extension.
func IsDemanded(reply *transcript.Reply) bool {
	return reply != nil && reply.Code() == spec.CodeMissingCapability && reply.Request.Revision.IsStateless() &&
		reply.Err().Get("data", "requiredCapabilities", "extensions", spec.Tasks.ID).Exists()
}

// Declaring adds the extension to the capabilities that a request has from its connection.
var Declaring = harness.Edit(func(message harness.Object) {
	params, _ := message["params"].(harness.Object)
	meta, _ := params["_meta"].(harness.Object)
	capabilities, _ := meta[spec.MetaCapabilities].(harness.Object)
	meta[spec.MetaCapabilities] = spec.Tasks.DeclaredBy(capabilities) // each request has a _meta of its own
})

// Task is one that a call has made.
type Task struct {
	ID     string
	Handle *transcript.Reply
	// Latest is the last poll that was answered with a result, or nil.
	Latest *transcript.Reply

	conn *harness.Conn
}

// From returns the task that a call was answered with, or nil. The reply may be nil.
func From(c *harness.Conn, reply *transcript.Reply) *Task {
	if reply == nil || !c.Revision().IsStateless() || !IsHandle(reply.Result()) || !reply.Result().Get("taskId").IsString() {
		return nil
	}
	return &Task{ID: reply.Result().Get("taskId").Text(), Handle: reply, conn: c}
}

// State is the server's latest description of the task.
func (t *Task) State() transcript.Value {
	if t.Latest == nil {
		return t.Handle.Result()
	}
	return t.Latest.Result()
}

// Status is that of [Task.State].
func (t *Task) Status() Status { return StatusOf(t.State()) }

// MayHaveExpired reports whether the task's ttl has passed, by our own clock.
func (t *Task) MayHaveExpired() bool {
	ttl := t.State().Get("ttlMs")
	return ttl.IsNumber() && float64(time.Since(t.Handle.Request.Time).Milliseconds()+1) >= ttl.Float()
}

// Send sends a request about the task, with the capabilities of the call that made it. The options may change those.
func (t *Task) Send(method string, params harness.Object, options ...harness.Option) *transcript.Reply {
	all := harness.Object{"taskId": t.ID}
	maps.Copy(all, params)
	capabilities, _ := t.Handle.Request.Message.Params().Get("_meta", spec.MetaCapabilities).Data().(harness.Object)
	return t.conn.Call(method, all, append([]harness.Option{harness.Meta(spec.MetaCapabilities, spec.Tasks.DeclaredBy(capabilities))}, options...)...)
}

// Poll asks for the task's state.
func (t *Task) Poll() *transcript.Reply {
	reply := t.Send(Get, nil)
	if reply.IsResult() {
		t.Latest = reply
	}
	return reply
}

// Polls start sooner than pollIntervalMs suggests, since a run may follow hundreds of quick tasks. They slow down to it.
const (
	firstPause      = 10 * time.Millisecond
	backOff         = 3
	defaultInterval = time.Second
)

// Follow polls until the task has ended, and reports whether it has. It gives up when the timeout has passed, when the
// task is gone, or when goOn, which is called after each poll that shows a live task, returns false.
func (t *Task) Follow(goOn func() bool) bool {
	deadline := time.Now().Add(t.conn.Options().Timeout)
	if t.Latest == nil && t.isGone(t.Poll()) {
		return false
	}
	for pause := firstPause; t.Latest == nil || !t.Status().HasEnded(); {
		left := time.Until(deadline)
		if left <= 0 || (t.Latest != nil && !goOn()) {
			return false
		}
		t.conn.Await(nil, harness.UpTo(min(pause, t.interval(), left)), harness.Optional())
		switch poll := t.Poll(); {
		case t.isGone(poll):
			return false
		case poll.IsResult():
			pause = min(pause*backOff, t.interval())
		default: // the server may limit polls that come too soon
			pause = t.interval()
		}
	}
	return true
}

func (t *Task) isGone(poll *transcript.Reply) bool {
	return poll.IsLost() || slices.Contains([]int{spec.CodeInvalidParams, spec.CodeMethodNotFound, spec.CodeHeaderMismatch, spec.CodeMissingCapability}, poll.Code())
}

func (t *Task) interval() time.Duration {
	suggested := t.State().Get("pollIntervalMs")
	if !suggested.IsNumber() {
		return defaultInterval
	}
	return max(time.Duration(min(suggested.Float(), float64(time.Hour.Milliseconds())))*time.Millisecond, firstPause)
}

// Outcome returns the call's result or error as a reply of its own, or nil if the task has neither.
func (t *Task) Outcome() *transcript.Reply {
	// A polled task holds them under the same keys as a response does.
	message := transcript.Message{Value: t.State()}
	hasOne := (t.Status() == Completed && message.Result().IsObject()) || (t.Status() == Failed && message.Err().IsObject())
	if t.Latest == nil || !hasOne {
		return nil
	}
	return &transcript.Reply{Message: message, Request: t.Latest.Request, Answer: t.Latest.Answer}
}

// Abandon leaves nothing running that can be stopped.
func (t *Task) Abandon() {
	if !t.Status().HasEnded() {
		t.Send(Cancel, nil)
	}
}

// Finish returns the outcome of the task that a call was answered with, for a client that gives no input.
// It returns the reply itself where that is no task, or where the task came to no outcome.
func Finish(c *harness.Conn, reply *transcript.Reply) *transcript.Reply {
	t := From(c, reply)
	if t == nil {
		return reply
	}
	t.Follow(func() bool { return t.Status() != InputRequired })
	t.Abandon()
	return cmp.Or(t.Outcome(), reply)
}
