// Package subscriptions checks subscriptions/listen.
package subscriptions

import (
	"github.com/mcp-conform/mcp-conform/harness"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return []harness.Part{opens, deliveries, listingSettles}
}
