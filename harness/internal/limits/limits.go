// Package limits bounds the memory that a server can make a run use.
package limits

// DefaultMessageSize is the size limit at which the others have their usual values.
const DefaultMessageSize = 40 << 20

// sizeFlag raises every limit that [For] scales.
const sizeFlag = "--max-message-size"

// Limits holds every memory budget of a run. Sizes are in bytes.
type Limits struct {
	Message      int // one message, or all pages of one list
	Values       int // the decoded values of one message
	Held         int // all messages that the run holds at one time
	BatchMembers int // the checks read the whole frame for each
	Depth        int // of nested JSON

	// BufferEvents and BufferBytes are how much a scenario can look back on. Watchers see everything.
	BufferEvents, BufferBytes int

	Findings     int   // of one revision
	SubjectNames int   // of what passed, in one revision
	Trace        int64 // the whole file
}

// For returns the limits that go with a message size. They grow with a size above the default, and do not shrink.
func For(messageSize int) Limits {
	base := max(messageSize, DefaultMessageSize)
	return Limits{
		Message: messageSize, Values: base / 2 * 5, Held: base * 4, BatchMembers: base / (DefaultMessageSize / 1000), Depth: 1000,
		BufferEvents: 4096, BufferBytes: 8 << 20,
		Findings: base / 5 * 3, SubjectNames: 8 << 20, Trace: 25 * int64(messageSize),
	}
}

// Error says that the server sent more than the suite is willing to hold.
type Error struct {
	// What the server sent.
	What string
	// Flags are those that raise the limit, if any does.
	Flags string
	// Shared is set where other connections may have taken the memory.
	Shared bool
}

func (e Error) Error() string {
	message := "the server sent " + e.What + ", which is mcp-conform's own limit and no rule of the specification"
	if e.Flags == "" {
		return message
	}
	return message + "; raise it with " + e.Flags
}
