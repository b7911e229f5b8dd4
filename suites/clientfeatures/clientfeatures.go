// Package clientfeatures checks what a server asks of its client: sampling, elicitation and roots.
package clientfeatures

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append(harness.Parts(slices.Concat(clientCapabilityChecks, samplingChecks, elicitationChecks, rootsChecks, roundChecks, []*harness.Check{askedSchemasValid}, taskRequestorChecks, clientUnchecked)...), clientFeatureReads, clientFeatureCalls)
}
