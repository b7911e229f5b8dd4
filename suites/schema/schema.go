// Package schema checks every message against its revision's JSON Schema, with _meta and caching hints.
package schema

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append([]harness.Part{validation, resultTypeKnown}, harness.Parts(slices.Concat(cachingChecks, metaChecks, strictChecks)...)...)
}
