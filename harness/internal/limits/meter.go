package limits

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsontree"
)

const (
	// FrameWeight is the memory that the events around a frame take.
	FrameWeight = 1 << 10
	// SmallBuffer is the size up to which a buffer is not worth counting.
	SmallBuffer = 64 << 10
)

// Meter enforces the limits on messages: each by itself, and all that a run holds at one time.
// It asks the garbage collector what is still held, so a check that keeps a message has nothing to release.
type Meter struct {
	Limits

	mu    sync.Mutex
	held  []allocation
	total int
}

type allocation struct {
	isFreed func() bool
	weight  int
}

// NewMeter returns a meter for messages of up to size bytes.
func NewMeter(size int) *Meter { return &Meter{Limits: For(size)} }

// Hold counts a weight for as long as anything refers to object. It fails if there is no room for that.
func Hold[T any](m *Meter, object *T, weight int) error {
	return allocate(m, weight, func() *T { return object })
}

// allocate makes the object only once there is room for it.
func allocate[T any](m *Meter, weight int, object func() *T) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// With next to nothing to spare, every message would cost a collection.
	if m.total+weight > m.Held && m.collect()+weight > m.Held-m.Held/32 {
		return Error{What: fmt.Sprintf("messages that together take more than %s of memory", Size(m.Held)), Flags: sizeFlag, Shared: true}
	}
	if len(m.held) == cap(m.held) {
		m.sweep()
		m.held = slices.Grow(m.held, len(m.held))
	}
	pointer := weak.Make(object())
	m.held, m.total = append(m.held, allocation{func() bool { return pointer.Value() == nil }, weight}), m.total+weight
	return nil
}

func (m *Meter) collect() int {
	runtime.GC()
	m.sweep()
	return m.total
}

func (m *Meter) sweep() {
	m.held = slices.DeleteFunc(m.held, func(a allocation) bool { return a.isFreed() })
	m.total = 0
	for _, a := range m.held {
		m.total += a.weight
	}
}

// Append adds to a frame that is being read. slack is what may stand around the message in it.
func (m *Meter) Append(buffer, more []byte, slack int) ([]byte, error) {
	switch needed := len(buffer) + len(more); {
	case needed > m.Message+slack:
		return nil, m.tooLong()
	case needed > cap(buffer) && needed > SmallBuffer:
		size := min(2*needed, m.Message+slack)
		if size > m.Message/4*3 {
			size = m.Message + slack // in one step, since both buffers are held for it
		}
		var err error
		if buffer, err = m.move(buffer, size); err != nil {
			return nil, err
		}
	}
	return append(buffer, more...), nil
}

func (m *Meter) move(buffer []byte, size int) (moved []byte, err error) {
	err = allocate(m, size, func() *byte {
		moved = make([]byte, size)
		return &moved[0]
	})
	return moved[:copy(moved, buffer)], err
}

// Frame is [transcript.Frame] for a frame that is within the limits.
func (m *Meter) Frame(template transcript.Event) ([]*transcript.Event, error) {
	raw := template.Raw
	weight, depth := jsontree.Weigh(raw, m.Depth)
	switch {
	case len(raw) > m.Message:
		return nil, m.tooLong()
	case depth > m.Depth:
		return nil, Error{What: fmt.Sprintf("JSON that nests more than %d levels deep", m.Depth)}
	case weight > m.Values:
		return nil, Error{What: fmt.Sprintf("a message with so many values that they take more than %s of memory", Size(m.Values)), Flags: sizeFlag}
	case len(raw) == 0:
		return transcript.Frame(template), nil
	}
	var err error
	if cap(raw) <= SmallBuffer {
		weight += cap(raw)
	} else if cap(raw) > len(raw)+len(raw)/8 {
		if template.Raw, err = m.move(raw, len(raw)); err != nil {
			return nil, err
		}
	}
	if err := Hold(m, &template.Raw[0], FrameWeight+weight); err != nil {
		return nil, err
	}
	events := transcript.Frame(template)
	if len(events) > m.BatchMembers {
		return nil, m.TooMany()
	}
	return events, nil
}

func (m *Meter) tooLong() error {
	return Error{What: "a message of more than " + Size(m.Message), Flags: sizeFlag}
}

// TooMany is the error for a frame with more than [Limits.BatchMembers] messages.
func (m *Meter) TooMany() error {
	return Error{What: fmt.Sprintf("more than %d messages in one frame", m.BatchMembers), Flags: sizeFlag}
}

// Size writes a number of bytes in binary units.
func Size(bytes int) string { return humanize.IBytes(uint64(bytes)) }
