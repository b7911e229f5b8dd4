package runner

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

// A process or a nearby server costs processor time, so the fewest connections are quickest. A distant
// server costs round trips, so its scenarios are spread over many short-lived sessions.
const (
	distantRoundTrip = 20 * time.Millisecond
	distantJobs      = 24
	distantQueue     = 3 // scenarios that share a session
	nearbyJobs       = 4
)

// Pool bounds the connections that are open at once, over all revisions of a run.
type Pool struct {
	size    int
	distant bool
	slots   *semaphore.Weighted
	serial  atomic.Bool
}

// NewPool returns a pool of a size, or of the default size for 0. roundTrip is that of a URL's quickest answer, or 0 for a process.
func NewPool(size int, roundTrip time.Duration) *Pool {
	p := &Pool{distant: roundTrip >= distantRoundTrip}
	switch {
	case size > 0:
		p.size = size
	case p.distant:
		p.size = distantJobs
	case roundTrip > 0:
		p.size = nearbyJobs
	default:
		// One more than the processors fills the time that another launch spends closing.
		p.size = min(runtime.GOMAXPROCS(0)+1, 8)
	}
	p.slots = semaphore.NewWeighted(int64(p.size))
	p.serial.Store(p.size == 1)
	return p
}

// Serialize lets only one connection be open from now on.
func (p *Pool) Serialize() { p.serial.Store(true) }

// IsSerial reports whether connections come one at a time.
func (p *Pool) IsSerial() bool { return p.serial.Load() }

// OverlapsRevisions reports whether it pays to judge several revisions at once.
func (p *Pool) OverlapsRevisions() bool { return p.distant && p.size > 1 }

// acquire takes one slot, or all of them.
func (p *Pool) acquire(all bool) (release func()) {
	weight := int64(1)
	if all {
		weight = int64(p.size)
	}
	_ = p.slots.Acquire(context.Background(), weight) // fails only with its context
	return func() { p.slots.Release(weight) }
}
