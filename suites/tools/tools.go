// Package tools checks the definitions of tools, and the calls that the user allows.
package tools

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append(harness.Parts(slices.Concat(listChecks, schemaChecks, headerChecks, compatChecks, []*harness.Check{callMalformed, harness.RequiredToolsWork}, callResultWatchers, callUnchecked, definitionUnchecked)...), toolCalls, twoClients)
}
