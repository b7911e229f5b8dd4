// Package stdio checks the stdio transport.
package stdio

import (
	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return harness.Parts(stdioChecks...)
}
