// Package lifecycle checks version negotiation, the handshake, the order of requests, and capabilities.
package lifecycle

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return append(harness.Parts(slices.Concat(versionChecks, handshakeChecks, orderChecks, capabilityChecks, listStabilityChecks, unchecked)...), lawfulConnection, beforeInitialize)
}

var unchecked = []*harness.Check{
	{
		ID: "capabilities/lists-free-of-side-effects", Level: spec.Must, Revisions: spec.Stateless(),
		Section: "server/tools#capabilities", Also: []spec.Section{"server/resources#capabilities", "server/prompts#capabilities"},
		Rule:      "Other requests on a connection do not change the tools, resources or prompts that it is offered.",
		Unchecked: "The lists may change over time, and a client cannot tell that from a side effect.",
	},
}
