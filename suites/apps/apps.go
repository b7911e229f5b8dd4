// Package apps checks the Apps extension: the views that tools point to.
package apps

import (
	_ "embed"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/shape"
)

//go:embed schema.json
var schemaFile []byte

var schemas = shape.Of(spec.Apps, schemaFile)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append([]harness.Part{viewReads, lists, statelessList, viewCalls}, harness.Parts(unchecked...)...)
}
