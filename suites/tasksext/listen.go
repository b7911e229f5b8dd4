package tasksext

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const acknowledged = "notifications/subscriptions/acknowledged"

// subscription is a listen request for one task.
type subscription struct {
	*harness.Pending
	// acknowledgment is nil where the request was refused, or got nothing.
	acknowledgment *transcript.Event
}

func listen(c *harness.Conn, id string, capabilities harness.Object) subscription {
	filter := harness.Object{"notifications": harness.Object{"taskIds": []string{id}}}
	pending := c.Send(traffic.ListenMethod, filter, harness.Meta(spec.MetaCapabilities, capabilities))
	return subscription{pending, c.Await(func(e *transcript.Event) bool {
		_, acknowledges := e.Notification(acknowledged)
		return acknowledges && e.HTTP == pending.Request.HTTP
	}, harness.During(pending))}
}

func (s subscription) isGranted() bool {
	return s.acknowledgment != nil && s.acknowledgment.Message.Params().Get("notifications", "taskIds").Len() > 0
}

// refusal returns nil unless the request was answered with an error.
func (s subscription) refusal() *transcript.Reply {
	if s.acknowledgment != nil || !s.IsDone() || !s.Await().IsError() {
		return nil
	}
	return s.Await()
}

func (s subscription) close() {
	if !s.IsDone() {
		s.Cancel()
	}
}

// probeListen subscribes to a task with these capabilities, which lack the extension. The control has it.
func probeListen(c *harness.Conn, id string, capabilities harness.Object) {
	plain := listen(c, id, capabilities)
	plain.close()
	control := listen(c, id, spec.Tasks.DeclaredBy(capabilities))
	control.close()
	var evidence harness.Evidence = plain.acknowledgment
	got, refusal := "was acknowledged", plain.refusal()
	if refusal != nil {
		evidence, got = refusal, "got "+refusal.String()
	}
	switch j := c.For(listenNeedsCapability); {
	case refusal != nil && refusal.Code() == spec.CodeMissingCapability && !taskrun.IsDemanded(control.refusal()):
		j.That(taskrun.IsDemanded(refusal), refusal, "The error -32021 for a subscription to a task does not name %s.", spec.Tasks.ID)
		c.For(listenRefusedAnyway).Pass()
	case refusal == nil && plain.acknowledgment == nil: // that nothing came is a finding on subscriptions
	case plain.isGranted(), control.isGranted():
		j.Fail(evidence, "A subscription to a task, from a client that does not declare %s, %s.", spec.Tasks.ID, got)
	case refusal == nil:
		c.For(listenRefusedAnyway).Fail(evidence, "A subscription to a task, from a client that does not declare %s, was acknowledged without the task.", spec.Tasks.ID)
	}
}

// judgeNotification compares the notification of a task's end, if one comes, with the poll that showed it.
func judgeNotification(c *harness.Conn, tool string, task *taskrun.Task) {
	end := c.Await(func(e *transcript.Event) bool {
		params, notifies := e.Notification(taskrun.Notification)
		return notifies && params.Get("taskId").Text() == task.ID && taskrun.StatusOf(params).HasEnded()
	}, harness.UpTo(probe.LateAnswerTime), harness.Optional())
	if end == nil {
		return
	}
	j := c.For(notificationMatches).About(tool)
	for _, path := range [][]string{{"status"}, {"result", "content"}, {"result", "structuredContent"}, {"error"}} {
		// That a member is missing altogether is another finding.
		if pushed := end.Message.Params().Get(path...); end.Message.Params().Get(path[0]).Exists() && !pushed.Equal(task.State().Get(path...)) {
			j.Fail(pushed, "The notification of a task's end has another %s than its last poll.", pushed.Path())
			return
		}
	}
	j.Pass()
}
