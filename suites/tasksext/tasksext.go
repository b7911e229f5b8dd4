// Package tasksext checks the Tasks extension, which took the place of the tasks of 2025-11-25.
package tasksext

import (
	_ "embed"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/shape"
)

//go:embed schema.json
var schemaFile []byte

var schemas = shape.Of(spec.Tasks, schemaFile)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append([]harness.Part{probes, runs, messages, notInHandshake}, harness.Parts(unchecked...)...)
}
