package tools

import (
	"encoding/base64"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/taskrun"
	"github.com/mcp-conform/mcp-conform/suites/internal/views"
)

var callResultWatchers = []*harness.Check{callTextCopy, callEmbedsResources, callMediaType, callStructuredObject}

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
	NotSeen:    "No tool with an outputSchema failed.",
}

func (t *caller) judgeErrorOutput(o *callOutcome) {
	if !o.isToolError() || !o.HasOutputSchema() {
		return
	}
	structured := o.reply.Result().Get("structuredContent")
	if broken, err := o.OutputViolations(structured, t.Revision()); err == nil {
		t.For(callErrorOutputMatches).About(o.Name).That(!structured.Exists() || len(broken) == 0, structured,
			"An error result of the tool %q has structuredContent that breaks its outputSchema, which was reported to hide the error in the TypeScript SDK's client.", o.Name)
	}
}

// eachToolResult makes a watcher of the complete results of tools, whoever made the call, and whether or not they come by a task of the extension.
func eachToolResult(see func(w *harness.Watch, about harness.Judge, tool string, result transcript.Value)) func(*harness.Watch) func(*transcript.Event) {
	return func(w *harness.Watch) func(*transcript.Event) {
		var tasks taskrun.Tools
		return func(e *transcript.Event) {
			if tool, result, found := tasks.ResultIn(e); found {
				see(w, w.About(tool), tool, result)
			}
		}
	}
}

var callTextCopy = &harness.Check{
	ID:         "tools/structured-text-copy",
	Level:      spec.Should,
	Revisions:  spec.Since(spec.V20250618),
	Needs:      "tools",
	CallsTools: true,
	Section:    "server/tools#structured-content",
	Rule:       "A result with structuredContent also carries it as JSON in a text block, for clients that read only content.",
	Passes:     "Some text block parses to the same JSON, however it is laid out. A tool that is part of an app is not judged: the Apps extension advises prose for the model, and structuredContent for the view.",
	Fix:        "Add a text block with the serialised structuredContent.",
	Watch: func(w *harness.Watch) func(*transcript.Event) {
		apps, judge := views.Of(w), eachToolResult(judgeTextCopy)(w)
		return func(e *transcript.Event) {
			apps.Note(w, e)
			judge(e)
		}
	},
}

func judgeTextCopy(w *harness.Watch, about harness.Judge, tool string, result transcript.Value) {
	structured, content := result.Get("structuredContent"), result.Get("content")
	if !structured.Exists() || structured.IsNull() || !content.IsArray() || result.Get("isError").IsTrue() || views.Of(w).HasTool(tool) {
		return
	}
	copied := slices.ContainsFunc(content.Items(), func(block transcript.Value) bool {
		parsed, err := transcript.Parse([]byte(block.Get("text").Text()))
		return err == nil && parsed.Equal(structured)
	})
	about.That(copied, content, "The tool %q returned structuredContent, but no text block holds the same JSON.", tool)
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
	Watch: eachToolResult(func(w *harness.Watch, about harness.Judge, tool string, result transcript.Value) {
		for _, block := range result.Get("content").Items() {
			if block.Get("type").Text() == "resource" && !w.Server().CapabilitiesUnknown {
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
	Watch: eachToolResult(func(_ *harness.Watch, about harness.Judge, tool string, result transcript.Value) {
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
	Watch: eachToolResult(func(_ *harness.Watch, about harness.Judge, tool string, result transcript.Value) {
		if structured := result.Get("structuredContent"); structured.Exists() {
			about.That(structured.IsObject(), structured,
				"The tool %q returned the structuredContent %s. That is legal, but ChatGPT and LiteLLM were reported to expect an object.", tool, structured)
		}
	}),
}
