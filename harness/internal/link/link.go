// Package link carries frames to and from a server, and records what happens as events.
// It knows transports and nothing of the protocol above them.
package link

import (
	"time"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
)

// Sink receives a link's events, from any goroutine. The link reads no further until a call returns.
type Sink interface {
	Record(events ...*transcript.Event)
	// RecordHead completes an exchange with the head of its response, and records the Status event.
	RecordHead(request Request, head Head)
	// RecordThrottling tells of a try that was turned away after some time, and is repeated after a pause.
	RecordThrottling(request Request, head Head, took, pause time.Duration)
	// Overflow reports a [LimitError], after which the rest of that output is dropped.
	Overflow(err error)
}
