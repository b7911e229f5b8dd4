// Package auth checks how a protected server asks for OAuth tokens.
package auth

import (
	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append([]harness.Part{authorization}, harness.Parts(unchecked...)...)
}
