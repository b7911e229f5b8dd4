package suites

import (
	"cmp"
	"encoding/base64"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/foreign"
	"github.com/mcp-conform/mcp-conform/internal/subject"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var callResultWatchers = checks{callTextCopy, callEmbedsResources, callMediaType, callStructuredObject}

var callOutputMatches = &harness.Check{
	ID:         "tools/output-matches-schema",
	Level:      spec.Must,
	Revisions:  spec.Since(spec.V20250618),
	CallsTools: true,
	Section:    "server/tools#output-schema",
	Rule:       "A tool with an outputSchema returns structuredContent that is valid against it, unless the result is an error.",
	Sends:      "Each allowed call: as a client without capabilities, as one with all, and as a task where the tool takes one. The calls of your own scenarios are judged too.",
	Passes:     "structuredContent is there, and valid.",
	Fix:        "Return structuredContent that fits outputSchema, or change the schema to say what the tool returns.",

	ReviewCalls: reviewToolOutput,
}

// reviewToolOutput judges the results that a scenario file, or a check of the user's, has drawn.
func reviewToolOutput(c *harness.Conn, events []*event) {
	if !c.Declares("tools") {
		return
	}
	listing, shelf := c.ListAfresh("tools/list"), &toolShelf{}
	c.Given(listing.Pages[len(listing.Pages)-1]).To(harness.BeAResult())
	shelf.stock(listing)
	// A change need not be announced, so a failure has to hold for the definitions that a new client gets, too.
	atStart := sync.OnceValue(func() *toolShelf {
		fresh := &toolShelf{}
		fresh.stock(c.Another(harness.Own).ListAfresh("tools/list"))
		return fresh
	})
	toolOfTask := map[string]string{}
	for i, e := range events {
		name := cmp.Or(subject.Item(e.Request), toolOfTask[e.Message.Result().Get("_meta", "io.modelcontextprotocol/related-task", "taskId").Text()])
		if task := e.Message.Result().Get("task", "taskId"); task.IsString() {
			toolOfTask[task.Text()] = name
		}
		switch tool := shelf.byName[name]; {
		case !isCompleteToolResult(e.Message) || !tool.hasOutputSchema():
		case slices.ContainsFunc(events[i:], announcesTools):
			c.About(name).Untested(reports.NotSeen, "The server changed its tools after the call.")
		case !fitsOutputSchema(tool, e.Message.Result(), c.Revision()) && !tool.agreesWith(atStart().byName[name], "outputSchema"):
			c.About(name).Untested(reports.NotSeen, "The tool's outputSchema changed during the scenario.")
		default:
			judgeStructured(c.About(name), tool, e.Message.Result(), c.Revision())
		}
	}
}

var callErrorOutputMatches = &harness.Check{
	ID:         "compat/error-structured-content",
	Level:      spec.Advice,
	Revisions:  spec.Since(spec.V20250618),
	CallsTools: true,
	Section:    "server/tools#output-schema",
	Rule:       "An error result has no structuredContent that breaks the outputSchema. The TypeScript SDK's client was reported to validate it, and to show that failure in place of the tool's error.",
	Sends:      "Each allowed call, and the same with an invalid argument.",
	Passes:     "A result with isError has no structuredContent, or a valid one.",
	Fix:        "Leave structuredContent out of error results. Reported at https://github.com/yamadashy/repomix/issues/833",
}

const noOutputSchema = "No allowed tool has an outputSchema."

func (t toolCall) hasOutputSchema() bool {
	return t.definition.Get("outputSchema").IsObject() && !t.repeated
}

func (t *toolTour) judgeOutput(o *callOutcome) {
	t.judgeErrorOutput(o)
	if o.hasOutputSchema() && !o.succeeded() {
		t.For(callOutputMatches).About(o.name).Untested(reports.Blocked, "%s", o.whyNot())
	}
	judgeToolOutput(t.Conn, o.toolCall, o.reply)
}

// judgeToolOutput holds the final reply of a call against its outputSchema, however the call was made.
func judgeToolOutput(c *harness.Conn, call toolCall, reply *harness.Reply) {
	o := &callOutcome{toolCall: call, reply: reply}
	if !o.succeeded() {
		return
	}
	var steady bool
	if o.toolCall, steady = call.asCalled(c); !o.hasOutputSchema() {
		return
	}
	if about := c.For(callOutputMatches).About(o.name); steady {
		judgeStructured(about, o.toolCall, reply.Result(), c.Revision())
	} else {
		about.Untested(reports.NotSeen, "The call changed the tool's own outputSchema.")
	}
}

func fitsOutputSchema(tool toolCall, result value, revision spec.Revision) bool {
	broken, _ := tool.outputViolations(result.Get("structuredContent"), revision) // a schema that cannot be applied fails nothing
	return result.Get("structuredContent").Exists() && len(broken) == 0
}

func judgeStructured(about harness.Judge, tool toolCall, result value, revision spec.Revision) {
	structured := result.Get("structuredContent")
	switch broken, err := tool.outputViolations(structured, revision); {
	case !structured.Exists():
		about.Fail(result, "The tool %q has an outputSchema, but its result has no structuredContent.", tool.name)
	case !structured.IsObject() && !revision.IsStateless():
		about.Untested(reports.Blocked, "structuredContent is not an object, which breaks the shape of the result.")
	case err != nil:
		about.Untested(causeOfUnjudged(err), "The outputSchema %v.", err)
	case len(broken) > 0:
		at := structured.At(broken[0].Path...)
		about.Fail(at, "The result of the tool %q breaks its outputSchema at %s: %s.", tool.name, at.Path(), broken[0].Problem)
	default:
		about.Pass()
	}
}

func (t *toolTour) judgeErrorOutput(o *callOutcome) {
	if !o.isToolError() || !o.hasOutputSchema() {
		return
	}
	structured := o.reply.Result().Get("structuredContent")
	if broken, err := o.outputViolations(structured, t.Revision()); err == nil {
		t.For(callErrorOutputMatches).About(o.name).That(!structured.Exists() || len(broken) == 0, structured,
			"An error result of the tool %q has structuredContent that breaks its outputSchema, which was reported to hide the error in the TypeScript SDK's client.", o.name)
	}
}

// outputViolations accepts either dialect where neither the revision nor the schema names one.
func (t toolCall) outputViolations(content value, revision spec.Revision) ([]foreign.Violation, error) {
	schema, structured := t.definition.Get("outputSchema").Data().(object), content.Data()
	broken, err := callViolations(schema, structured)
	if (err != nil || len(broken) > 0) && schema["$schema"] == nil && revision < spec.V20251125 {
		older := maps.Clone(schema)
		older["$schema"] = "http://json-schema.org/draft-07/schema#"
		return callViolations(older, structured)
	}
	return broken, err
}

// eachToolResult makes a watcher of the complete results of tools/call, whoever made the call.
func eachToolResult(see func(w *harness.Watch, about harness.Judge, tool string, result value)) func(*harness.Watch) func(*event) {
	return eachMessage(func(w *harness.Watch, e *event) {
		if result, found := e.ResultOf("tools/call"); found && isCompleteToolResult(e.Message) {
			tool := e.Request.Message.Params().Get("name").Text()
			see(w, w.About(tool), tool, result)
		}
	})
}

var callTextCopy = &harness.Check{
	ID:         "tools/structured-text-copy",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20250618),
	Needs:      "tools",
	CallsTools: true,
	Section:    "server/tools#structured-content",
	Rule:       "A result with structuredContent also carries it as JSON in a text block, for clients that read only content.",
	Passes:     "Some text block parses to the same JSON, however it is laid out.",
	Fix:        "Add a text block with the serialised structuredContent.",
	Watch: eachToolResult(func(_ *harness.Watch, about harness.Judge, tool string, result value) {
		structured, content := result.Get("structuredContent"), result.Get("content")
		if !structured.Exists() || structured.IsNull() || !content.IsArray() || result.Get("isError").IsTrue() {
			return
		}
		copied := slices.ContainsFunc(content.Items(), func(block value) bool {
			parsed, err := transcript.Parse([]byte(block.Get("text").Text()))
			return err == nil && parsed.Equal(structured)
		})
		about.That(copied, content, "The tool %q returned structuredContent, but no text block holds the same JSON.", tool)
	}),
}

var callEmbedsResources = &harness.Check{
	ID:         "tools/embedding-declares-resources",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20250618),
	Needs:      "tools",
	CallsTools: true,
	Section:    "server/tools#embedded-resources",
	Rule:       "A server whose tools embed resources has the resources capability.",
	Passes:     "The capability is declared.",
	Fix:        "Declare and serve resources, or return the data as a text, image or audio block.",
	Watch: eachToolResult(func(w *harness.Watch, about harness.Judge, tool string, result value) {
		for _, block := range result.Get("content").Items() {
			if block.Get("type").Text() == "resource" {
				about.That(w.Declares("resources"), block, "The tool %q embedded a resource, but the server does not declare resources.", tool)
			}
		}
	}),
}

var callMediaType = &harness.Check{
	ID:         "tools/media-type-fits",
	Level:      spec.Advice,
	Needs:      "tools",
	CallsTools: true,
	Section:    "server/tools#tool-result",
	Rule:       "The mimeType of an image or audio block is a media type, and the one that its data has.",
	Passes:     "It reads type/subtype, and a PNG, JPEG, GIF or WebP image is not labelled as something else.",
	Fix:        "Take mimeType from the data, not from a constant or a file's name.",
	Watch: eachToolResult(func(_ *harness.Watch, about harness.Judge, tool string, result value) {
		for _, block := range result.Get("content").Items() {
			kind, label := block.Get("type").Text(), block.Get("mimeType")
			if (kind != "image" && kind != "audio") || !label.IsString() {
				continue
			}
			declared, _, _ := mime.ParseMediaType(label.Text()) // a bad parameter still yields the type
			data := block.Get("data").Text()
			head, _ := base64.StdEncoding.DecodeString(data[:min(len(data), 64)]) // bad Base64 is the schema's finding
			actual := http.DetectContentType(head)
			if slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, actual) {
				about.That(declared == actual || declared == "image/apng", label, "The tool %q labelled %s data as %s.", tool, actual, label)
			} else {
				about.That(strings.Contains(declared, "/"), label, "The tool %q gave an %s block the mimeType %s, which is no media type.", tool, kind, label)
			}
		}
	}),
}

var callStructuredObject = &harness.Check{
	ID:         "compat/structured-content-object",
	Level:      spec.Advice,
	Revisions:  spec.Stateless(),
	Needs:      "tools",
	CallsTools: true,
	Section:    "server/tools#structured-content",
	Rule:       "structuredContent is an object. This revision allows any JSON, but the earlier ones do not, and ChatGPT and LiteLLM were reported to reject an array.",
	Passes:     "It is an object.",
	Fix:        `Wrap the value, as in {"items": […]}. Reported at https://github.com/usememos/memos/issues/6049`,
	Watch: eachToolResult(func(_ *harness.Watch, about harness.Judge, tool string, result value) {
		if structured := result.Get("structuredContent"); structured.Exists() {
			about.That(structured.IsObject(), structured,
				"The tool %q returned the structuredContent %s. That is legal, but ChatGPT and LiteLLM were reported to expect an object.", tool, structured)
		}
	}),
}
