// Package utilities checks ping, completion, pagination, logging, progress and cancellation.
package utilities

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return harness.Parts(slices.Concat(pingChecks, completionChecks, paginationChecks, loggingChecks, progressChecks, cancellationChecks, unchecked)...)
}
