package toolcall

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/crash"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/traffic"
)

// OutputMatches is judged by each scenario that calls tools.
var OutputMatches = &harness.Check{
	ID:         "tools/output-matches-schema",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20250618),
	CallsTools: true,
	Section:    "server/tools#output-schema",
	Rule:       "A tool with an outputSchema returns structuredContent that is valid against it, unless the result is an error.",
	Sends:      "Each allowed call: as a client without capabilities, as one with all, and as a task where the tool takes one. The calls of your own scenarios are judged too.",
	Passes:     "structuredContent is there, and valid. An error in which the server itself says that the result broke the schema fails.",
	Fix:        "Return structuredContent that fits outputSchema, or change the schema to say what the tool returns.",
	NotSeen:    "No allowed tool has an outputSchema.",

	ReviewCalls: reviewOutput,
}

// reviewOutput judges the results that a scenario file, or a check of the user's, has drawn.
func reviewOutput(c *harness.Conn, events []*transcript.Event) {
	if !c.Declares("tools") {
		return
	}
	listing, current := c.ListAfresh("tools/list"), &catalog{}
	c.Given(listing.Last()).To(harness.BeAResult())
	current.load(listing)
	// A change need not be announced, so a failure has to hold for the definitions that a new client gets, too.
	atStart := sync.OnceValue(func() *catalog {
		fresh := &catalog{}
		fresh.load(c.Another(harness.Own).ListAfresh("tools/list"))
		return fresh
	})
	toolOfTask := map[string]string{}
	var tasks taskrun.Tools
	for i, e := range events {
		name := cmp.Or(e.Item(), toolOfTask[e.Message.Result().Get("_meta", spec.MetaRelatedTask, "taskId").Text()])
		if task := e.Message.Result().Get("task", "taskId"); task.IsString() {
			toolOfTask[task.Text()] = name
		}
		message := e.Message
		if tool, _, found := tasks.ResultIn(e); found && e.Method() == taskrun.Get {
			name, message = tool, transcript.Message{Value: e.Message.Result()}
		}
		switch tool := current.byName[name]; {
		case !message.IsCompleteToolResult() || !tool.HasOutputSchema():
		case slices.ContainsFunc(events[i:], traffic.AnnouncesTools):
			c.About(name).Untested(reports.NotSeen, "The server changed its tools after the call.")
		case !fitsOutputSchema(tool, message.Result(), c.Revision()) && !tool.agreesWith(atStart().byName[name], "outputSchema"):
			c.About(name).Untested(reports.NotSeen, "The tool's outputSchema changed during the scenario.")
		default:
			judgeStructured(c.About(name), tool, message.Result(), c.Revision())
		}
	}
}

// HasOutputSchema reports whether the tool's results can be validated.
func (t Call) HasOutputSchema() bool {
	return t.Definition.Get("outputSchema").IsObject() && !t.Repeated
}

// JudgeOutput holds the final reply of a call against its outputSchema, however the call was made. The reply may be nil.
func JudgeOutput(c *harness.Conn, call Call, reply *transcript.Reply) {
	if reply != nil && reply.What() != "tools/call" && reply.IsCompleteToolResult() && traffic.Succeeded(reply) {
		c.NoteTool(call.Name, harness.ToolNote{Succeeded: true})
	}
	if fail := OutputFailure(c, call, reply); fail != nil {
		fail()
	}
}

// OutputFailure is [JudgeOutput] that leaves a failure to the caller to report. It returns nil if there is none.
func OutputFailure(c *harness.Conn, call Call, reply *transcript.Reply) (fail func()) {
	if reply == nil || reply.Answer == nil {
		return nil
	}
	about := c.For(OutputMatches).About(call.Name)
	if said := crash.Said(reply); !traffic.Succeeded(reply) && call.HasOutputSchema() && crash.BrokeOutput(said) {
		return func() {
			about.Fail(reply, "For the arguments %s, the server says that the result of %q broke its outputSchema: %q.", call.Shown(), call.Name, text.Clip(said, 300))
		}
	}
	if !reply.IsCompleteToolResult() || reply.Result().Get("isError").IsTrue() {
		return nil
	}
	switch tool, unchanged := call.asCalled(c); {
	case !tool.HasOutputSchema():
	case !unchanged:
		about.Untested(reports.NotSeen, "The call changed the tool's own outputSchema.")
	case fitsOutputSchema(tool, reply.Result(), c.Revision()):
		about.Pass()
	default:
		return func() { judgeStructured(about, tool, reply.Result(), c.Revision()) }
	}
	return nil
}

func fitsOutputSchema(tool Call, result transcript.Value, revision spec.Revision) bool {
	structured := result.Get("structuredContent")
	broken, err := tool.OutputViolations(structured, revision)
	return structured.Exists() && (structured.IsObject() || revision.IsStateless()) && err == nil && len(broken) == 0
}

func judgeStructured(about harness.Judge, tool Call, result transcript.Value, revision spec.Revision) {
	structured := result.Get("structuredContent")
	switch broken, err := tool.OutputViolations(structured, revision); {
	case !structured.Exists():
		about.Fail(result, "The tool %q has an outputSchema, but its result has no structuredContent.", tool.Name)
	case !structured.IsObject() && !revision.IsStateless():
		about.Untested(reports.Blocked, "structuredContent is not an object, which breaks the shape of the result.")
	case err != nil:
		about.Untested(CauseOfUnjudged(err), "The outputSchema %v.", err)
	case len(broken) > 0:
		at := structured.At(broken[0].Path...)
		about.Fail(at, "The result of the tool %q breaks its outputSchema at %s: %s.", tool.Name, at.Path(), broken[0].Problem)
	default:
		about.Pass()
	}
}

// OutputViolations accepts either dialect where neither the revision nor the schema names one.
func (t Call) OutputViolations(content transcript.Value, revision spec.Revision) ([]untrusted.Violation, error) {
	schema := t.Definition.Get("outputSchema")
	broken, err := t.catalog.violations(schema, false, content.Data())
	if (err != nil || len(broken) > 0) && !schema.Get("$schema").Exists() && revision < spec.V20251125 {
		return t.catalog.violations(schema, true, content.Data())
	}
	return broken, err
}

// SchemaMembers are the members of a tool's definition that hold a JSON Schema.
var SchemaMembers = []string{"inputSchema", "outputSchema"}

// SchemaFix is the remedy for an invalid one.
const SchemaFix = "Correct the keyword at the path shown. In 2020-12, exclusiveMinimum is a number and a tuple is prefixItems; to keep older forms, name their dialect in $schema."

// CauseOfUnjudged tells a limit of ours, which may hide a fault, from a dialect that nobody has to know.
func CauseOfUnjudged(err error) reports.Cause {
	if errors.Is(err, untrusted.ErrLimit) {
		return reports.OverLimit
	}
	return reports.NotSeen
}
