package suites

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

var toolListChecks = checks{toolNamesUnique, toolUnknownRefused}

const toolNameLimit = 128

var toolNameOutsider = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

var toolNamesUnique = &harness.Check{
	ID:      "tools/names-unique",
	Level:   spec.Advice,
	LevelAt: levelIn(spec.Should, spec.Since(spec.V20251125)),
	Needs:   "tools",
	Section: "server/tools#tool-names",
	Also:    sections{"server/tools#tool"},
	Rule:    "No two tools of a server have the same name.",
	Sends:   "tools/list, through every page.",
	Passes:  "Each name stands for one tool. Names that differ in case are different, and pages may overlap.",
	Fix:     "Rename or drop one of them: a client can call only one.",
	Judges:  checks{toolNameLength, toolNameCharacters, toolHintsCoherent},
	Run: func(c *harness.Conn) {
		toolList.judgeUnique(c, c.Judge)
		for tool := range c.Listed("tools/list") {
			name := tool.Get("name")
			if !name.IsString() {
				continue
			}
			length, outsider := utf8.RuneCountInString(name.Text()), toolNameOutsider.FindString(name.Text())
			c.For(toolNameLength).About(name.Text()).That(length >= 1 && length <= toolNameLimit, name, "The tool name %s has %d characters.", name, length)
			c.For(toolNameCharacters).About(name.Text()).That(outsider == "", name, "The tool name %s holds %q.", name, outsider)
			judgeToolHints(c.For(toolHintsCoherent).About(name.Text()), tool)
		}
		unlessJudged(c, "No tool has annotations.", toolHintsCoherent)
	},
}

var toolNameLength = &harness.Check{
	ID:        "tools/name-length",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   "server/tools#tool-names",
	Rule:      "A tool's name has from 1 to 128 characters.",
	Passes:    "Every name is within those bounds.",
	Fix:       "Give the tool a short name, and put the rest in its title.",
}

var toolNameCharacters = &harness.Check{
	ID:        "tools/name-characters",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   "server/tools#tool-names",
	Rule:      "A tool's name is made of ASCII letters, digits, underscores, hyphens and dots.",
	Passes:    "No name has any other character.",
	Fix:       "Use an underscore in its place, and put the readable name in title.",
}

var toolHintsCoherent = &harness.Check{
	ID:        "tools/annotations-coherent",
	Level:     spec.Advice,
	Revisions: spec.Since(spec.V20250326),
	Section:   "server/tools#tool",
	Rule:      "A tool's annotations spell the hints as clients read them, and do not call it both read-only and destructive.",
	Passes:    "No hint is misspelt, and readOnlyHint and destructiveHint are not both true.",
	Fix:       "Write readOnlyHint, destructiveHint, idempotentHint and openWorldHint. On a read-only tool, leave destructiveHint out or make it false.",
}

var toolHints = []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}

func judgeToolHints(judge harness.Judge, tool value) {
	annotations := tool.Get("annotations")
	for key, given := range annotations.Members() {
		bare := strings.NewReplacer("_", "", "-", "").Replace(key)
		i := slices.IndexFunc(toolHints, func(hint string) bool { return strings.EqualFold(hint, bare) || strings.EqualFold(hint, bare+"Hint") })
		if i >= 0 && !annotations.Get(toolHints[i]).Exists() {
			judge.Fail(given, "The tool %s has the annotation %q, where clients look for %q.", tool.Get("name"), key, toolHints[i])
			return
		}
	}
	if destructive := annotations.Get("destructiveHint"); annotations.Len() > 0 {
		judge.That(!destructive.IsTrue() || !annotations.Get("readOnlyHint").IsTrue(), destructive,
			"The tool %s is marked both read-only and destructive.", tool.Get("name"))
	}
}

var toolUnknownRefused = &harness.Check{
	ID:      "tools/unknown-tool-refused",
	Level:   spec.Must,
	Needs:   "tools",
	Section: "server/tools#error-handling",
	Also:    sections{"server/tools#security-considerations"},
	Rule:    "A call of a tool that does not exist is an error, and JSON-RPC demands that an error is reported as one. A text that says so, in a result without isError, reads as success.",
	Sends:   "tools/call with a name that is not listed, if every listed tool is read-only or may be called.",
	Passes:  "A JSON-RPC error, or a result with isError.",
	Fix:     "Look the name up first, and reply with error -32602 if there is no such tool.",
	Judges:  checks{toolUnknownError},
	Run: func(c *harness.Conn) {
		name := toolList.unlisted(c, "conform_no_such_tool")
		reply := featureCall(c, "tools/call", object{"name": name, "arguments": object{}})
		if featureSettled(c.Judge, reply) && c.That(reply.IsError() || reply.Result().Get("isError").IsTrue(), reply,
			"The server answered a call of %q, which it does not list, with a result that isError does not mark as failed.", name) {
			c.For(toolUnknownError).That(reply.IsError(), reply, "The server answered a call of the unknown tool %q with an isError result.", name)
		}
	},
}

var toolUnknownError = &harness.Check{
	ID:      "tools/unknown-tool-error",
	Level:   spec.Advice,
	Section: "server/tools#error-handling",
	Rule:    "A call of an unknown tool gets a JSON-RPC error. A result with isError is for a tool that ran and failed.",
	Passes:  "Any JSON-RPC error.",
	Fix:     "Reply with error -32602.",
}
