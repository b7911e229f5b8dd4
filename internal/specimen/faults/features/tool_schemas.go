package features

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

func listsCostlySchemas(s *specimen.Server) {
	definitions := `"d40":{"type":"string"}`
	for i := range 40 {
		definitions += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	for _, costly := range [][2]string{
		{"cycle", `{"$ref":"#/properties/a"}`},
		{"exponential", `{"$ref":"#/$defs/d0"}`},
		{"catastrophic", `{"type":"string","pattern":"^(a|aa|a?)+\\1$","default":"` + strings.Repeat("a", 80) + `!"}`},
	} {
		listsTool(costly[0], `"inputSchema":{"type":"object","required":["a"],"properties":{"a":`+costly[1]+`},"$defs":{`+definitions+`}}`)(s)
	}
}

func toolSchemaQuirks() []specimen.Quirk {
	const inputValid = "tools/input-schema-valid"
	mirrors := func(name, summary, breaks, properties string, keywords ...string) specimen.Quirk {
		return specimen.Quirk{Name: name, Summary: summary, Breaks: breaks, Revision: specimen.Rev20260728, Setup: listsParameters(properties, keywords...)}
	}
	return []specimen.Quirk{
		{Name: "tool-schema-unknown-type", Summary: `gives a parameter the type "int"`, Breaks: inputValid, Setup: listsParameters(`"n":{"type":"int"}`)},
		{
			Name: "tool-schema-boolean-bound", Summary: "has draft-04's boolean exclusiveMinimum in a 2020-12 schema", Breaks: inputValid,
			Setup: listsParameters(`"n":{"type":"number","minimum":0,"exclusiveMinimum":true}`),
		},
		{
			Name: "tool-schema-old-tuple", Summary: "has draft-07's tuple in a 2020-12 schema", Breaks: inputValid, Revision: specimen.Rev20260728,
			Setup: listsParameters(`"pair":{"type":"array","items":[{"type":"string"}]}`),
		},
		{
			Name: "tool-schema-invalid-on-last-page", Summary: "has an invalid schema on the last page of its tools", Breaks: inputValid,
			Setup: func(s *specimen.Server) {
				s.PageSizes["tools/list"] = len(s.Tools)
				listsParameters(`"n":{"type":"string","required":true}`)(s)
			},
		},
		{Name: "tool-schema-null-required", Summary: "has null as a schema's required", Breaks: "schema/message-valid", Setup: listsParameters("", `"required":null`)},
		{Name: "tool-schema-required-twice", Summary: "requires a parameter twice", Breaks: inputValid, Setup: listsParameters(`"n":{}`, `"required":["n","n"]`)},
		{
			Name: "tool-output-schema-invalid", Summary: "has an output schema with a bound that is a string", Breaks: "tools/output-schema-valid",
			Setup: listsTool("odd", `"outputSchema":{"type":"object","properties":{"n":{"minimum":"0"}}}`),
		},
		{
			Name: "tool-schema-broken-pattern", Summary: "has a pattern that does not compile", Breaks: "tools/schema-patterns-valid",
			Setup: listsParameters(`"s":{"type":"string","pattern":"^[a-z"}`),
		},
		{
			Name: "form-schema-invalid", Summary: "requires a field twice in an elicitation form", Breaks: "schema/asked-schemas-valid", CallsTools: true,
			Frame: func(raw []byte) []byte {
				if !bytes.Contains(raw, []byte(`"requestedSchema"`)) {
					return raw
				}
				return bytes.ReplaceAll(raw, []byte(`"required":["name"]`), []byte(`"required":["name","name"]`))
			},
		},
		{
			Name: "sampling-tool-schema-invalid", Summary: "offers the model a tool whose schema has a negative count",
			Breaks: "schema/asked-schemas-valid", Revision: specimen.Rev20260728, CallsTools: true,
			Frame: func(raw []byte) []byte {
				if !bytes.Contains(raw, []byte(`"inputRequests"`)) {
					return raw
				}
				return bytes.ReplaceAll(raw, []byte(`"inputSchema":{`), []byte(`"inputSchema":{"minProperties":-1,`))
			},
		},
		{Name: "tool-schema-draft-07", Summary: "writes a schema in draft-07", Breaks: "tools/schema-dialect", Setup: listsParameters("", dialect7)},

		{
			Name: "tool-schema-declared-tuple", Summary: "declares draft-07 and uses its tuples", Also: []string{"tools/schema-dialect"},
			Setup: listsParameters(`"pair":{"type":"array","items":[{"type":"string"}]}`, dialect7),
		},
		{
			Name: "tool-schema-undeclared-tuple", Summary: "uses draft-07's tuples before there was a default dialect", Revision: specimen.Rev20250618,
			Setup: listsParameters(`"pair":{"type":"array","items":[{"type":"string"}]}`),
		},
		{
			Name: "tool-schema-own-dialect", Summary: "writes a schema in a dialect of its own", Also: []string{"tools/schema-dialect"},
			Setup: listsParameters(`"n":{"type":"int"}`, `"$schema":"https://dialect.invalid/1"`),
		},
		{
			Name: "tool-schema-remote-reference", Summary: "refers to a schema on the network", Also: []string{"compat/no-references"},
			Setup: listsParameters(`"place":{"$ref":"https://schemas.invalid/place.json"}`),
		},
		{
			Name: "tool-schema-rich", Summary: "uses lookaheads, Unicode classes, unknown keywords and formats, and 2020-12's own keywords",
			Setup: listsParameters(`"s":{"type":"string","pattern":"^(?!\\.)[\\w\\-\\_]+$","format":"slug","x-order":1},"t":{"pattern":"^\\p{L}+$"},
				"pair":{"type":"array","prefixItems":[{}],"items":false},"const":{"default":{"$ref":"#/gone","type":["int"]}}`,
				`"$schema":"https://json-schema.org/draft/2020-12/schema#"`, `"unevaluatedProperties":false`),
		},
		{
			Name: "tool-schemas-costly", Summary: "has schemas with a cycle, exponential references and a catastrophic pattern", CallsTools: true,
			Also: []string{"compat/no-references"}, Setup: listsCostlySchemas,
		},
		{
			Name: "tool-schema-past-limits", Summary: "has a bound with a huge exponent", NoVerdict: true,
			Setup: listsParameters(`"n":{"type":"number","maximum":1e999999999}`),
		},

		mirrors("tool-header-empty", "has an empty x-mcp-header", "tools/header-name-valid", `"a":{"type":"string","x-mcp-header":""}`),
		mirrors("tool-header-not-a-token", "has a space in an x-mcp-header", "tools/header-name-valid", `"a":{"type":"string","x-mcp-header":"My Region"}`),
		mirrors("tool-header-twice", "has two x-mcp-header values that differ only in case", "tools/header-names-unique",
			`"a":{"type":"string","x-mcp-header":"Region"},"b":{"type":"string","x-mcp-header":"REGION"}`),
		mirrors("tool-header-on-number", "mirrors a number into a header", "tools/header-on-primitive", `"a":{"type":"number","x-mcp-header":"Ratio"}`),
		mirrors("tool-header-on-optional-number", "mirrors a union of a number and null into a header", "tools/header-on-primitive",
			`"a":{"anyOf":[{"type":"number"},{"type":"null"}],"x-mcp-header":"Ratio"}`),
		mirrors("tool-header-in-array", "has an x-mcp-header under items", "tools/header-reachable",
			`"a":{"type":"array","items":{"type":"string","x-mcp-header":"Tag"}}`),
		mirrors("tool-header-behind-reference", "has an x-mcp-header behind a $ref", "tools/header-reachable",
			`"a":{"$ref":"#/$defs/a"}`, `"$defs":{"a":{"type":"string","x-mcp-header":"Tag"}}`),
		mirrors("tool-header-nested-and-as-data", "mirrors a nested parameter, and has x-mcp-header as data and as a parameter's name", "",
			`"a":{"type":"object","properties":{"b":{"type":"integer","x-mcp-header":"Shard"}},"default":{"x-mcp-header":""},"examples":[{"x-mcp-header":7}]},
			"x-mcp-header":{"type":"string"}`),
		{
			Name: "tool-header-nullable", Summary: "mirrors a string that may be null", Revision: specimen.Rev20260728, Also: []string{"compat/no-type-list-or-const"},
			Setup: listsParameters(`"a":{"type":["string","null"],"x-mcp-header":"Region"}`),
		},
	}
}

// compatQuirks are all legal, and each draws one note.
func compatQuirks() []specimen.Quirk {
	return []specimen.Quirk{
		{Name: "tool-name-dotted", Summary: "has a dot in a tool's name", Breaks: "compat/tool-name-characters", Setup: listsTools("notes.find")},
		{Name: "tool-name-long", Summary: "has a tool name of 65 characters", Breaks: "compat/tool-name-length", Setup: listsTools(strings.Repeat("n", 65))},
		{
			Name: "tool-schema-dangling", Summary: "refers to a definition that its output schema lacks", Breaks: "compat/no-dangling-reference",
			Setup: listsTool("odd", `"outputSchema":{"type":"object","properties":{"next":{"$ref":"#/$defs/Screen"}}}`),
		},
		{
			Name: "tool-schema-with-definitions", Summary: "uses $ref and $defs in an input schema", Breaks: "compat/no-references",
			Setup: listsParameters(`"size":{"$ref":"#/$defs/size"}`, `"$defs":{"size":{"enum":["s","m"]}}`),
		},
		{
			Name: "tool-schema-true-property", Summary: "has true as a parameter's schema", Breaks: "compat/no-boolean-property", Revision: specimen.Rev20260728,
			Setup: listsParameters(`"anything":true`),
		},
		{
			Name: "tool-schema-top-level-union", Summary: "has anyOf at the root of an input schema", Breaks: "compat/no-top-level-union",
			Setup: listsParameters(`"a":{},"b":{}`, `"anyOf":[{"required":["a"]},{"required":["b"]}]`),
		},
		{Name: "tool-parameter-with-brackets", Summary: "has brackets in a parameter's name", Breaks: "compat/property-names", Setup: listsParameters(`"tags[]":{}`)},
		{
			Name: "tool-array-without-items", Summary: "has a nested array without items", Breaks: "compat/array-has-items",
			Setup: listsParameters(`"rows":{"type":"array","items":{"type":"array"}}`),
		},
		{
			Name: "tool-schema-without-properties", Summary: "has an input schema without properties", Breaks: "compat/object-has-properties",
			Setup: listsTool("odd", `"inputSchema":{"type":"object","additionalProperties":false}`),
		},
		{Name: "tool-type-list", Summary: "gives a parameter a list of types", Breaks: "compat/no-type-list-or-const", Setup: listsParameters(`"a":{"type":["string","null"]}`)},
		{Name: "tool-const", Summary: "fixes a parameter with const", Breaks: "compat/no-type-list-or-const", Setup: listsParameters(`"a":{"const":null}`)},
		{
			Name: "tool-output-schema-draft-07", Summary: "declares draft-07 for an output schema", Breaks: "compat/output-schema-dialect",
			Setup: listsTool("odd", `"outputSchema":{"type":"object",`+dialect7+`}`),
		},
		{
			Name: "tools-on-two-pages", Summary: "has its last tool on a second page", Breaks: "compat/tools-on-one-page",
			Setup: func(s *specimen.Server) {
				s.PageSizes["tools/list"] = len(s.Tools)
				listsTools("late")(s)
			},
		},
	}
}
