package tools

import (
	"errors"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsonschema/untrusted"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

var schemaChecks = []*harness.Check{inputSchemaValid}

const schemaPasses = "Each schema satisfies its dialect's meta-schema. Before 2025-11-25, one without $schema may be in any dialect."

var inputSchemaValid = &harness.Check{
	ID:      "tools/input-schema-valid",
	Level:   spec.Advice,
	LevelAt: spec.LevelIn(spec.Must, spec.Since(spec.V20251125)),
	Needs:   "tools",
	Section: "basic/index#schema-validation",
	Also:    []spec.Section{"server/tools#tool"},
	Rule:    "A tool's inputSchema is valid in the JSON Schema dialect that it names. From 2025-11-25, one that names none is 2020-12.",
	Sends:   "tools/list, through every page.",
	Passes:  schemaPasses,
	Fix:     toolcall.SchemaFix,
	Judges:  []*harness.Check{outputSchemaValid, schemaPatterns, schemaDialect},
	Run: func(c *harness.Conn) {
		for tool := range c.Listed("tools/list") {
			name := features.Tools.KeyOf(tool)
			judgeToolSchema(c, c.About(name), tool, "inputSchema")
			if c.Revision() >= spec.V20250618 {
				judgeToolSchema(c, c.For(outputSchemaValid).About(name), tool, "outputSchema")
			}
		}
	},
}

var outputSchemaValid = &harness.Check{
	ID:        "tools/output-schema-valid",
	Level:     spec.Advice,
	LevelAt:   spec.LevelIn(spec.Must, spec.Since(spec.V20251125)),
	Revisions: spec.Since(spec.V20250618),
	Section:   "basic/index#schema-validation",
	Also:      []spec.Section{"server/tools#output-schema"},
	Rule:      "A tool's outputSchema is valid in the JSON Schema dialect that it names. From 2025-11-25, one that names none is 2020-12.",
	Passes:    schemaPasses,
	Fix:       toolcall.SchemaFix,
	NotSeen:   "No tool has an outputSchema.",
}

var schemaPatterns = &harness.Check{
	ID:      "tools/schema-patterns-valid",
	Level:   spec.Advice,
	LevelAt: spec.LevelIn(spec.Should, spec.Since(spec.V20251125)),
	Section: "basic/index#schema-validation",
	Also:    []spec.Section{"server/tools#tool"},
	Rule:    "The patterns in a tool's schemas are ECMA-262 regular expressions, as JSON Schema says that they should be.",
	Passes:  "Each pattern compiles, with or without the Unicode flag. Lookarounds are fine.",
	Fix:     "Write the pattern as JavaScript reads it: a client that cannot compile it cannot use the schema.",
	NotSeen: "No schema has a pattern.",
}

var schemaDialect = &harness.Check{
	ID:        "tools/schema-dialect",
	Level:     spec.Should,
	Revisions: spec.Since(spec.V20251125),
	Section:   "basic/index#schema-dialect",
	Rule:      "Schemas are best written in JSON Schema 2020-12, the one dialect that every client has to support.",
	Passes:    "Each schema names 2020-12, or no dialect.",
	Fix:       "Have the schema generator target 2020-12, and leave $schema out.",
}

func judgeToolSchema(c *harness.Conn, judge harness.Judge, tool transcript.Value, member string) {
	name, schema := tool.Get("name"), tool.Get(member)
	if !schema.IsObject() {
		return
	}
	dialect := schema.Get("$schema")
	c.For(schemaDialect).About(name.Text()).That(!dialectIsOther(dialect), dialect, "The %s of the tool %s declares the dialect %s.", member, name, dialect)

	check := untrusted.Check
	if c.Revision() < spec.V20251125 {
		check = untrusted.CheckAnyDialect
	}
	var invalid untrusted.Violation
	switch err := check(schema.Data()); {
	case errors.As(err, &invalid) && shapeCovers(c.Revision(), member, schema, invalid.Path):
		judge.Untested(reports.Blocked, "The %s of the tool %s does not have the shape that the protocol's own schema demands.", member, name)
	case errors.As(err, &invalid):
		at := schema.At(invalid.Path...)
		judge.Fail(at, "The %s of the tool %s is not valid JSON Schema, with %s %s.", member, name, at, invalid)
	case err != nil:
		judge.Untested(toolcall.CauseOfUnjudged(err), "The %s of the tool %s %s.", member, name, err)
		return
	default:
		judge.Pass()
	}
	judgeToolPatterns(c.For(schemaPatterns).About(name.Text()), tool, member)
}

func dialectIsOther(dialect transcript.Value) bool {
	return dialect.IsString() && !strings.HasSuffix(strings.TrimSuffix(dialect.Text(), "#"), "://json-schema.org/draft/2020-12/schema")
}

// shapeCovers reports whether the revision's own schema binds a place in a tool's schema, so that a fault there is found once.
func shapeCovers(revision spec.Revision, member string, schema transcript.Value, path []string) bool {
	switch keyword := append(slices.Clip(path), "")[0]; keyword {
	case "$schema":
		return revision >= spec.V20251125
	case "type":
		return member == "inputSchema" || !revision.IsStateless()
	case "properties":
		return len(path) <= 2 && !revision.IsStateless()
	case "required":
		names := schema.Get(keyword)
		return !revision.IsStateless() && (!names.IsArray() || slices.ContainsFunc(names.Items(), func(name transcript.Value) bool { return !name.IsString() }))
	}
	return false
}

func judgeToolPatterns(judge harness.Judge, tool transcript.Value, member string) {
	compiles := func(source string, at transcript.Value) bool {
		err := untrusted.CheckPattern(source)
		return errors.Is(err, untrusted.ErrCannotJudge) || judge.That(err == nil, at,
			"The %s of the tool %s has the pattern %q, which is not an ECMA-262 regular expression.", member, tool.Get("name"), source)
	}
	for path, sub := range untrusted.Subschemas(tool.Get(member).Data()) {
		if sub["pattern"] == nil && sub["patternProperties"] == nil {
			continue
		}
		here := tool.Get(member).At(path...)
		if pattern := here.Get("pattern"); pattern.IsString() && !compiles(pattern.Text(), pattern) {
			return
		}
		for source, at := range here.Get("patternProperties").Members() {
			if !compiles(source, at) {
				return
			}
		}
	}
}
