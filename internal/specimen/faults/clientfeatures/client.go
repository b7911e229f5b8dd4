// Package clientfeatures has the quirks of sampling, elicitation, roots and tasks.
package clientfeatures

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

func Quirks() []specimen.Quirk {
	return slices.Concat(askFaults(), askOddities(), roundFaults(), roundOddities(), taskFaults(), taskOddities(), requestorQuirks())
}
