package traces

import (
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// Both bound the results that wait for their tool to be listed.
const maxWaiting, maxWaitingBytes = 1000, 32 << 20

var (
	toolCrash   = harness.Ref("tools/no-crash")
	errorOutput = harness.Ref("compat/error-structured-content")
)

var toolResults = &harness.Watcher{
	Name:   "results of tools",
	Judges: []*harness.Check{toolcall.OutputMatches, toolCrash, errorOutput},
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		return (&toolWatch{Watch: w, shared: harness.Common[sharedTools](w)}).see
	},
}

// sharedTools is what all connections know. A client may call on one what it has listed on another, and poll a task on a third.
type sharedTools struct {
	listed toolcall.Seen
	tasks  taskrun.Tools
	// waiting holds the outcomes of tools that were not listed yet. The Python SDK's client lists after its first call.
	waiting      []outcome
	waitingBytes int
	// change is that of the partial connections, since one brings the notice and another the call.
	change change
}

// change is the latest notice that the tools have changed.
type change struct {
	at time.Time
	// isOutdated is set from then to the next list.
	isOutdated bool
}

type toolWatch struct {
	*harness.Watch
	shared *sharedTools
	listed toolcall.Seen
	change change
	tasks  map[string]string // the tools of 2025-11-25's tasks
}

// outcome is what a call came to.
type outcome struct {
	tool  string
	reply *transcript.Reply
	// arguments is absent where the reply is to a later request, such as the poll of a task.
	arguments transcript.Value
	isDirect  bool
	// connection is nil where it is partial.
	connection *toolWatch
}

func (w *toolWatch) see(e *transcript.Event) {
	shared := w.shared
	switch o, found := w.outcomeIn(e); {
	case e.Excused:
	case traffic.AnnouncesTools(e):
		if w.listed, w.change = (toolcall.Seen{}), (change{e.Time, true}); w.IsPartial() {
			shared.change = w.change
		}
	case w.listed.Note(e):
		shared.listed.Note(e)
		w.change.isOutdated, shared.change.isOutdated = false, false
		shared.drop(func(o outcome) bool { return w.judge(o) })
	case e.Kind == transcript.Closed && !w.IsPartial():
		shared.drop(func(o outcome) bool {
			if o.connection == w && w.Revision() >= spec.V20250618 && traffic.Succeeded(o.reply) {
				w.About(o.tool).Untested(reports.NotSeen, "The trace has no tools/list that tells the tool's outputSchema at that call.")
			}
			return o.connection == w
		})
	case found && !w.judge(o) && len(shared.waiting) < maxWaiting && shared.waitingBytes < maxWaitingBytes:
		shared.waiting, shared.waitingBytes = append(shared.waiting, o), shared.waitingBytes+o.size()
	}
}

func (o outcome) size() int { return 2 * len(o.reply.Answer.Raw) }

func (s *sharedTools) drop(isDone func(outcome) bool) {
	s.waiting = slices.DeleteFunc(s.waiting, func(o outcome) bool {
		done := isDone(o)
		if done {
			s.waitingBytes -= o.size()
		}
		return done
	})
}

// outcomeIn returns the error or the complete result of a tool that an event holds, whether or not it comes by a task.
func (w *toolWatch) outcomeIn(e *transcript.Event) (o outcome, found bool) {
	if !e.IsAnswer() {
		return o, false
	}
	params := e.Request.Message.Params()
	o = outcome{tool: e.Item(), reply: &transcript.Reply{Message: e.Message, Request: e.Request, Answer: e}}
	if !w.IsPartial() {
		o.connection = w
	}
	tool, _, isComplete := w.shared.tasks.ResultIn(e)
	switch task := e.Message.Result().Get("task", "taskId"); {
	case e.Method() == "tools/call" && task.IsString() && params.Get("task").Exists():
		if w.tasks == nil || len(w.tasks) == traffic.MaxRemembered {
			w.tasks = map[string]string{}
		}
		w.tasks[text.Clip(task.Text(), 300)] = text.Clip(o.tool, 300)
	case e.Method() == "tools/call":
		o.arguments, o.isDirect = params.Get("arguments"), true
		return o, isComplete || e.Message.IsError()
	case e.Method() == "tasks/result":
		o.tool = w.tasks[params.Get("taskId").Text()]
		return o, o.tool != "" && e.Message.IsCompleteToolResult()
	case isComplete:
		o.tool, o.reply.Message = tool, transcript.Message{Value: e.Message.Result()}
		return o, true
	}
	return o, false
}

// definitionFor goes by the connection's own list, and else by a definition that all others agree on.
func (w *toolWatch) definitionFor(o outcome) (toolcall.Call, bool) {
	own, changed := o.connection, w.shared.change
	if own != nil {
		changed = own.change
	}
	tool, steady := w.shared.listed.Steady(o.tool)
	switch {
	case changed.isOutdated:
		return tool, false
	case o.reply.Request.Time.Before(changed.at): // the call may have met the old definition or the new one
		return tool, steady && tool.Definition.Event().Time.Before(changed.at)
	case own != nil:
		if latest, listed := own.listed.Latest(o.tool); listed {
			return latest, true
		}
	}
	return tool, steady
}

// judge reports whether the tool's definition is known.
func (w *toolWatch) judge(o outcome) bool {
	tool, known := w.definitionFor(o)
	if !known {
		return false
	}
	reply, about := o.reply, w.About(o.tool)
	structured := reply.Result().Get("structuredContent")
	switch said := crash.Said(reply); {
	case !tool.HasOutputSchema() || w.Revision() < spec.V20250618:
	case traffic.Succeeded(reply):
		tool.JudgeResult(about, reply.Result())
	case crash.BrokeOutput(said):
		about.Fail(reply, "The server says that the result of %q broke its outputSchema: %q.", o.tool, text.Clip(said, 300))
		return true
	case reply.IsResult() && o.isDirect:
		if broken, err := tool.OutputViolations(structured, w.Revision()); err == nil {
			about.For(errorOutput).That(!structured.Exists() || len(broken) == 0, structured, "An error result of the tool %q has structuredContent that breaks its outputSchema.", o.tool)
		}
	}
	// A run knows more of its own calls than its trace tells.
	if !w.Server().Recorded || !o.isDirect {
		return true
	}
	switch {
	case !crash.In(reply, false):
		if traffic.Succeeded(reply) {
			about.For(toolCrash).Pass()
		}
	case (crash.GivesNoReason(reply) || !tool.RunsCode()) && tool.Takes(o.arguments):
		arguments, _ := o.arguments.Data().(harness.Object)
		about.For(toolCrash).Fail(reply, "The tool %q crashed on the valid arguments %s. It got %s.", o.tool, crash.Shown(arguments), crash.Describe(reply))
	}
	return true
}
