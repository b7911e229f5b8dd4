package tools

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
)

var callUnchecked = []*harness.Check{{
	ID:        "tools/access-controlled",
	Level:     spec.Must,
	Section:   "server/tools#security-considerations",
	Rule:      "Access to tools is controlled.",
	Unchecked: "Who may call what is the server's own policy, and one client cannot tell whether it is kept.",
}, {
	ID:        "tools/rate-limited",
	Level:     spec.Must,
	Section:   "server/tools#security-considerations",
	Rule:      "The rate of tool calls is limited.",
	Unchecked: "No threshold is given, so a burst that is not throttled proves nothing.",
}, {
	ID:        "tools/output-sanitised",
	Level:     spec.Must,
	Section:   "server/tools#security-considerations",
	Rule:      "What a tool returns is sanitised.",
	Unchecked: "The specification does not say of what, and finding out would take attack payloads.",
}, {
	ID:         "http/param-header-forwarded",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    paramHeaderSection,
	Rule:       "An intermediary passes on the Mcp-Param headers that it does not know.",
	Unchecked:  "It happens behind the endpoint.",
}, {
	ID:         "http/param-header-integer-range",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    "basic/transports/streamable-http#schema-extension",
	Rule:       "An integer that is mirrored into a header lies within the range that JavaScript holds exactly.",
	Unchecked:  "The client chooses the values, and the server is given no duty for one outside the range.",
}}

var definitionUnchecked = []*harness.Check{
	{
		ID: "tools/names-case-sensitive", Level: spec.Should, Revisions: spec.Since(spec.V20251125), Needs: "tools", Section: "server/tools#tool-names",
		Rule:      "Tool names that differ only in case are different names.",
		Unchecked: "Calling a listed name in another case may run that tool, or another that was not allowed.",
	},
	{
		ID: "tools/header-not-sensitive", Level: spec.Should, Revisions: spec.Stateless(), Needs: "tools", Section: "server/tools#x-mcp-header",
		Rule: "Secrets and personal data are not mirrored into headers.", Unchecked: features.NoAccess,
	},
	{
		ID: "tools/schema-handling", Level: spec.Must, Revisions: spec.Since(spec.V20251125), Section: "basic/index#implementation-requirements",
		Rule:      "The server supports JSON Schema 2020-12, validates by the dialect that a schema names or else by that one, and answers a dialect that it lacks with an error.",
		Unchecked: features.NoSchemaIn,
	},
	{
		ID: "tools/schema-dialects-documented", Level: spec.Should, Revisions: spec.Since(spec.V20251125), Section: "basic/index#implementation-requirements",
		Rule: "The server documents which dialects of JSON Schema it supports.", Unchecked: "Documentation is not on the wire.",
	},
	{
		ID: "tools/schema-references-not-fetched", Level: spec.Must, Revisions: spec.Stateless(), Section: "basic/index#ref-resolution",
		Rule: "A $ref to the network is not fetched, unless an option that starts off was switched on.", Unchecked: features.NoSchemaIn,
	},
	{
		ID: "tools/schema-validation-guarded", Level: spec.Should, Revisions: spec.Stateless(),
		Section: "basic/index#ref-resolution", Also: []spec.Section{"basic/index#composition-keyword-resource-use"},
		Rule:      "Where references are fetched, that is confined, bounded and logged. A schema with one that does not resolve is rejected, and the cost of validating is bounded.",
		Unchecked: features.NoSchemaIn,
	},
}
