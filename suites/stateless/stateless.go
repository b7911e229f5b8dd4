// Package stateless checks the revisions without a handshake: server/discover, the _meta of each request, and error codes.
package stateless

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return harness.Parts(slices.Concat(statelessChecks, statelessErrorChecks)...)
}
