// Package http checks Streamable HTTP and HTTP+SSE.
package http

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return harness.Parts(slices.Concat(
		originChecks, postChecks, streamChecks, getChecks, getLifeChecks, sessionChecks, headerChecks, statelessChecks, sseChecks,
		compatChecks, corsChecks, deploymentChecks, []*harness.Check{compressionHoldsNothing},
	)...)
}

var (
	// streamableRevisions have Streamable HTTP, and sessionRevisions have it with sessions and a GET stream.
	streamableRevisions = spec.Since(spec.V20250326)
	sessionRevisions    = spec.Between(spec.V20250326, spec.V20251125)
)

// callStreamed sends probe requests until one is answered on a stream, and returns the last reply.
func callStreamed(c *harness.Conn) (reply *transcript.Reply, streamed bool) {
	methods := []string{c.Server().ProbeMethod}
	if list := probe.OrdinaryRequest(c); c.Declares("tools") && list != methods[0] {
		methods = append(methods, list)
	}
	for _, method := range methods {
		reply = c.Call(method, nil)
		c.Given(reply).To(harness.BeAnswered())
		if reply.Answer != nil && reply.Answer.SSE != nil {
			return reply, true
		}
	}
	return reply, false
}
