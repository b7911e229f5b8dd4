// Package tasks checks the tasks of 2025-11-25.
package tasks

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append(harness.Parts(slices.Concat(probeChecks, watchChecks, unchecked)...), runs)
}
