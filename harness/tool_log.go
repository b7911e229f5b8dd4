package harness

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

const reasonBytes = 600

// ToolNote is what a scenario knows of a tool, beyond the counts of its calls and results.
type ToolNote struct {
	// Succeeded is set for a result that did not come in answer to tools/call, such as that of a task.
	Succeeded bool
	Crashed   bool
	// Untried counts the inputs that were left out.
	Untried int
	// Reason is a sentence on the crash, or on why the tool did not succeed. At shows it.
	Reason string
	At     Evidence
}

// toolLog holds how each tool has fared in one revision. It counts the calls of every try.
type toolLog struct {
	mu    sync.Mutex
	tools map[string]*toolRecord
	calls int
	// listed says of each tool that any client was shown whether it is read-only. It is nil before the first list.
	listed map[string]bool
}

type toolRecord struct {
	reports.Tool
	evidence shownEvidence
	repeat   []reports.Call
}

// shownEvidence no longer holds on to its message.
type shownEvidence []reports.Evidence

func (e shownEvidence) Evidence() []reports.Evidence { return e }

func (l *toolLog) update(name string, edit func(*toolRecord)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tools[name] == nil {
		if l.tools == nil {
			l.tools = map[string]*toolRecord{}
		}
		l.tools[name] = &toolRecord{}
	}
	edit(l.tools[name])
}

func (l *toolLog) get(name string) (record toolRecord) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if stored := l.tools[name]; stored != nil {
		record = *stored
	}
	return record
}

// maxInTable bounds the tools that a report lists.
const maxInTable = 100_000

func (l *toolLog) addListed(tools []transcript.Value) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.listed == nil {
		l.listed = map[string]bool{}
	}
	for _, tool := range tools {
		name := tool.Get("name")
		if _, known := l.listed[name.Text()]; !known && name.IsString() && len(name.Text()) <= reasonBytes && len(l.listed) < maxInTable {
			l.listed[name.Text()] = tool.Get("annotations", "readOnlyHint").IsTrue()
		}
	}
}

// count takes each event of the revision. It reports the number of calls so far if the event is one, or else 0.
func (l *toolLog) count(e *transcript.Event) (calls int) {
	if e.Kind == transcript.Sent && e.Method() == "tools/call" {
		l.update(e.Message.Params().Get("name").Text(), func(t *toolRecord) {
			t.Calls, l.calls = t.Calls+1, l.calls+1
			calls = l.calls
		})
	} else if _, found := e.ResultOf("tools/call"); found && e.Message.IsCompleteToolResult() && !e.Message.ReadsAsToolError() {
		l.update(e.Item(), func(t *toolRecord) { t.Succeeded++ })
	} else if result, found := e.ResultOf("tools/list"); found {
		l.addListed(result.Get("tools").Items())
	}
	return calls
}

// CallsLeft is how often [Calls.Max] still lets a tool be called. A further call stops a built-in scenario.
func (c *Conn) CallsLeft(tool string) int {
	return max(c.Options().Calls.Max-c.try.run.calls.get(tool).Calls, 0)
}

// NoteTool adds to a tool's entry in the report. The first reason stands, unless a crash comes later.
func (c *Conn) NoteTool(name string, note ToolNote) {
	repeat := c.try.tally.Calls()
	c.try.run.calls.update(name, func(t *toolRecord) {
		if note.Reason != "" && (t.Reason == "" || (note.Crashed && t.Crashed == 0)) {
			t.Reason, t.repeat = text.Printable(text.Clip(note.Reason, reasonBytes)), repeat
			if note.At != nil {
				t.evidence = note.At.Evidence()
			}
		}
		if t.Untried += note.Untried; note.Succeeded {
			t.Succeeded++
		}
		if note.Crashed {
			t.Crashed++
		}
	})
}

// RepeatedBy gives the tool calls that repeat whatever fails from now on, be it found by the scenario or a watcher. Nil ends that.
func (c *Conn) RepeatedBy(calls []reports.Call) { c.try.tally.SetCalls(calls) }

// toolTable has an entry for each listed tool, by name.
func (r *revisionRun) toolTable() (table []reports.Tool) {
	listed := r.calls.listed
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		tool := r.calls.get(name).Tool
		switch tool.Name, tool.ReadOnly = name, listed[name]; {
		case tool.Succeeded > 0:
			tool.Reason = ""
		case tool.Calls > 0:
			tool.Reason = cmp.Or(tool.Reason, "No call got a successful result.")
		default:
			tool.Reason = cmp.Or(tool.Reason, r.whyNotCalled(name, listed[name]))
		}
		table = append(table, tool)
	}
	return table
}

func (r *revisionRun) whyNotCalled(name string, readOnly bool) string {
	switch permissions := r.tools.Permissions; {
	case permissions.Bans(name):
		return "--never-call forbids it."
	case permissions.Allows(name, readOnly):
		return "The run did not get to it."
	case readOnly:
		return "Allow it with --call-tools read-only."
	}
	return "It is not marked read-only. In a sandbox, allow it with --call-tools all."
}
