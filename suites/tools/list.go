package tools

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var listChecks = []*harness.Check{namesUnique, unknownRefused}

const nameLimit = 128

var nameOutsider = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

var namesUnique = &harness.Check{
	ID:      "tools/names-unique",
	Level:   spec.Advice,
	LevelAt: spec.LevelIn(spec.Should, spec.Since(spec.V20251125)),
	Needs:   "tools",
	Section: "server/tools#tool-names",
	Also:    []spec.Section{"server/tools#tool"},
	Rule:    "No two tools of a server have the same name.",
	Sends:   "tools/list, through every page.",
	Passes:  "Each name stands for one tool. Names that differ in case are different, and pages may overlap.",
	Fix:     "Rename or drop one of them: a client can call only one.",
	Judges:  []*harness.Check{nameLength, nameCharacters, hintsCoherent},
	Run: func(c *harness.Conn) {
		features.Tools.JudgeUnique(c, c.Judge)
		for tool := range c.Listed("tools/list") {
			name := tool.Get("name")
			if !name.IsString() {
				continue
			}
			length, outsider := utf8.RuneCountInString(name.Text()), nameOutsider.FindString(name.Text())
			c.For(nameLength).About(name.Text()).That(length >= 1 && length <= nameLimit, name, "The tool name %s has %d characters.", name, length)
			c.For(nameCharacters).About(name.Text()).That(outsider == "", name, "The tool name %s holds %q.", name, outsider)
			judgeToolHints(c.For(hintsCoherent).About(name.Text()), tool)
		}
	},
}

var nameLength = &harness.Check{
	ID:        "tools/name-length",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   "server/tools#tool-names",
	Rule:      "A tool's name has from 1 to 128 characters.",
	Passes:    "Every name is within those bounds.",
	Fix:       "Give the tool a short name, and put the rest in its title.",
}

var nameCharacters = &harness.Check{
	ID:        "tools/name-characters",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   "server/tools#tool-names",
	Rule:      "A tool's name is made of ASCII letters, digits, underscores, hyphens and dots.",
	Passes:    "No name has any other character.",
	Fix:       "Use an underscore in its place, and put the readable name in title.",
}

var hintsCoherent = &harness.Check{
	ID:        "tools/annotations-coherent",
	Level:     spec.Advice,
	Revisions: spec.Since(spec.V20250326),
	Section:   "server/tools#tool",
	Rule:      "A tool's annotations spell the hints as clients read them, and do not call it both read-only and destructive.",
	Passes:    "No hint is misspelt, and readOnlyHint and destructiveHint are not both true.",
	Fix:       "Write readOnlyHint, destructiveHint, idempotentHint and openWorldHint. On a read-only tool, leave destructiveHint out or make it false.",
	NotSeen:   "No tool has annotations.",
}

var hints = []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}

func judgeToolHints(judge harness.Judge, tool transcript.Value) {
	annotations := tool.Get("annotations")
	for key, given := range annotations.Members() {
		bare := strings.NewReplacer("_", "", "-", "").Replace(key)
		i := slices.IndexFunc(hints, func(hint string) bool { return strings.EqualFold(hint, bare) || strings.EqualFold(hint, bare+"Hint") })
		if i >= 0 && !annotations.Get(hints[i]).Exists() {
			judge.Fail(given, "The tool %s has the annotation %q, where clients look for %q.", tool.Get("name"), key, hints[i])
			return
		}
	}
	if destructive := annotations.Get("destructiveHint"); annotations.Len() > 0 {
		judge.That(!destructive.IsTrue() || !annotations.Get("readOnlyHint").IsTrue(), destructive,
			"The tool %s is marked both read-only and destructive.", tool.Get("name"))
	}
}

var unknownRefused = &harness.Check{
	ID:      "tools/unknown-tool-refused",
	Level:   spec.Must,
	Needs:   "tools",
	Section: "server/tools#error-handling",
	Also:    []spec.Section{"server/tools#security-considerations"},
	Rule:    "A call of a tool that does not exist is an error, and JSON-RPC demands that an error is reported as one. A text that says so, in a result without isError, reads as success.",
	Sends:   "tools/call with a name that is not listed, if every listed tool is read-only or may be called.",
	Passes:  "A JSON-RPC error, or a result with isError.",
	Fix:     "Look the name up first, and reply with error -32602 if there is no such tool.",
	Judges:  []*harness.Check{unknownError},
	Run: func(c *harness.Conn) {
		name := features.Tools.Unlisted(c, "conform_no_such_tool")
		reply := features.Call(c, "tools/call", harness.Object{"name": name, "arguments": harness.Object{}})
		if features.CanJudge(c.Judge, reply) && c.That(reply.IsError() || reply.Result().Get("isError").IsTrue(), reply,
			"The server answered a call of %q, which it does not list, with a result that isError does not mark as failed.", name) {
			c.For(unknownError).That(reply.IsError(), reply, "The server answered a call of the unknown tool %q with an isError result.", name)
		}
	},
}

var unknownError = &harness.Check{
	ID:      "tools/unknown-tool-error",
	Level:   spec.Advice,
	Section: "server/tools#error-handling",
	Rule:    "A call of an unknown tool gets a JSON-RPC error. A result with isError is for a tool that ran and failed.",
	Passes:  "Any JSON-RPC error.",
	Fix:     "Reply with error -32602.",
}
