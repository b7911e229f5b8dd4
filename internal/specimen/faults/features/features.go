// Package features has the quirks of tools, resources, prompts and the utilities.
package features

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

func Quirks() []specimen.Quirk {
	return slices.Concat(toolListQuirks(), toolSchemaQuirks(), compatQuirks(), resourceQuirks(), promptQuirks(),
		completionQuirks(), paginationQuirks(), loggingQuirks())
}
