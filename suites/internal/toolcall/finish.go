package toolcall

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
)

// SendAndWait returns the reply to a call. It cancels one that takes longer than the timeout, and returns nil.
func (t Call) SendAndWait(c *harness.Conn, options ...harness.Option) *transcript.Reply {
	pending := t.Send(c, options...)
	if !probe.EndsInTime(c, pending) {
		CancelSlow(c, pending)
		return nil
	}
	return pending.Await()
}

// AsTaskIfDemanded takes the reply to a call. If the tool runs only as a task of the extension, it makes the call as one, and returns how that ended.
func (t Call) AsTaskIfDemanded(c *harness.Conn, reply *transcript.Reply) *transcript.Reply {
	if !taskrun.IsDemanded(reply) || c.CallsLeft(t.Name) == 0 {
		return reply
	}
	return taskrun.Finish(c, t.Send(c, taskrun.Declaring).Await())
}
