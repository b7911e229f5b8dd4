package taskrun

import (
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

const nameBytes = 300

// Tools knows which tool each task of a connection stands for. The zero value knows none.
type Tools struct{ names map[traffic.Digest]string }

// Note takes the connection's next event.
func (t *Tools) Note(e *transcript.Event) {
	result, found := e.ResultOf("tools/call")
	if found && IsHandle(result) && len(t.names) < traffic.MaxRemembered {
		if t.names == nil {
			t.names = map[traffic.Digest]string{}
		}
		t.names[traffic.DigestOf(result.Get("taskId").Text())] = text.Clip(e.Item(), nameBytes)
	}
}

// Of returns the tool behind a task as the server describes it, or "".
func (t *Tools) Of(task transcript.Value) string {
	return t.names[traffic.DigestOf(task.Get("taskId").Text())]
}

// ResultIn notes an event, and returns the complete result of a tool that it holds: in answer to the call, or inside a polled task.
func (t *Tools) ResultIn(e *transcript.Event) (tool string, result transcript.Value, found bool) {
	t.Note(e)
	if result, found = e.ResultOf("tools/call"); found {
		return e.Item(), result, e.Message.IsCompleteToolResult()
	}
	task, _ := e.ResultOf(Get)
	inner := transcript.Message{Value: task}
	return t.Of(task), inner.Result(), StatusOf(task) == Completed && t.Of(task) != "" && inner.IsCompleteToolResult()
}
