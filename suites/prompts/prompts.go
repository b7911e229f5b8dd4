// Package prompts checks prompts.
package prompts

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return harness.Parts(slices.Concat(promptChecks, unchecked)...)
}
