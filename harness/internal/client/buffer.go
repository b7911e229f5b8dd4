package client

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/jsontree"
)

// eventBuffer holds the latest events, as far as the limits allow.
type eventBuffer struct {
	limits limits.Limits
	// keepsFirst keeps the first events instead, and after them only how the client's requests fared.
	keepsFirst bool

	events  []*transcript.Event
	weights []int
	bytes   int
	dropped int
}

// count is how many events were added.
func (b *eventBuffer) count() int { return b.dropped + len(b.events) }

func (b *eventBuffer) isFull() bool {
	return len(b.events) > b.limits.BufferEvents || b.bytes > b.limits.BufferBytes
}

func (b *eventBuffer) add(event *transcript.Event) {
	switch kind := event.Kind; {
	case kind == transcript.Stderr:
	case !b.keepsFirst:
		for b.push(event); b.isFull(); b.dropped++ {
			b.bytes -= b.weights[0]
			b.events[0], b.events, b.weights = nil, b.events[1:], b.weights[1:]
		}
	case !b.isFull(), event.IsAnswer(), event.WantsAnswer(), kind == transcript.Unanswered, kind == transcript.Exit, kind == transcript.Closed:
		b.push(event)
	default:
		b.dropped++
	}
}

func (b *eventBuffer) push(event *transcript.Event) {
	weight, most := 0, b.limits.BufferBytes
	if event.StartsFrame() {
		// One message of any size fits, with what stands around it.
		weight, _ = jsontree.Weigh(event.Raw[:min(len(event.Raw), most)], b.limits.BufferEvents)
		weight = min(weight+len(event.Raw), most/4*3)
	}
	b.events, b.weights, b.bytes = append(b.events, event), append(b.weights, weight), b.bytes+weight
}

// find returns the first event from a position on that matches, or nil. It moves the position past what it has looked at.
func (b *eventBuffer) find(position *int, match func(*transcript.Event) bool) *transcript.Event {
	for *position = max(*position, b.dropped); *position < b.count(); {
		event := b.events[*position-b.dropped]
		if *position++; match(event) {
			return event
		}
	}
	return nil
}

func (b *eventBuffer) positionAfter(event *transcript.Event) int {
	return b.dropped + slices.Index(b.events, event) + 1
}

// hasDropped reports whether a flood has pushed out events from a position on.
func (b *eventBuffer) hasDropped(position int) bool {
	return position < b.dropped && b.count() > b.limits.BufferEvents
}
