package tools

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
)

// taskOnlyTools holds the tools that have refused a call for want of the Tasks extension.
type taskOnlyTools struct{ names map[string]bool }

func (t *caller) runsOnlyAsTask(name string) bool {
	return harness.Common[taskOnlyTools](t.Conn).names[name]
}

// followTask puts the outcome of a task in place of the reply, so that a tool that runs only as one is judged like any other.
func (t *caller) followTask(o *callOutcome) {
	if taskrun.IsDemanded(o.reply) && !t.runsOnlyAsTask(o.Name) && t.CallsLeft(o.Name) > 0 {
		// Scenarios that call tools never run at the same time.
		known := harness.Common[taskOnlyTools](t.Conn)
		if known.names == nil {
			known.names = map[string]bool{}
		}
		known.names[o.Name] = true
		*o = *t.start(o.Call, o.options...)
		t.follow(o, false)
		return
	}
	if task := o.reply; t.runsOnlyAsTask(o.Name) {
		o.reply = taskrun.Finish(t.Conn, task)
		if o.took = time.Since(o.pending.Request.Time); o.reply != task && o.succeeded() {
			t.NoteTool(o.Name, harness.ToolNote{Succeeded: true})
		}
	}
}

// isUnfinishedTask reports whether the call became a task that came to no outcome.
func (o *callOutcome) isUnfinishedTask() bool {
	return o.reply != nil && taskrun.IsHandle(o.reply.Result())
}
