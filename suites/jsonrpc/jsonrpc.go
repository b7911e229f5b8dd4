// Package jsonrpc checks the form of messages, their ids, batches, and malformed input.
package jsonrpc

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return harness.Parts(slices.Concat(envelopeChecks, answerChecks, batchChecks, malformedChecks)...)
}
