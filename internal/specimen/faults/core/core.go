// Package core has the quirks of the lifecycle, JSON-RPC and stdio.
package core

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
)

// object is a JSON object. Numbers that were read are json.Number.
type object = map[string]any

func Quirks() []specimen.Quirk {
	return slices.Concat(lifecycleQuirks(), statelessQuirks(), capabilityQuirks(), jsonrpcQuirks(), batchQuirks(), stdioQuirks())
}
