package transport

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// Monitor is the lock of one connection, with a way to wait for a change. The zero value is ready for use.
type Monitor struct {
	mu      sync.Mutex
	changed chan struct{} // closed at the next update

	throttledFor   time.Duration // in all
	throttledUntil time.Time
}

// Do runs f under the lock.
func (m *Monitor) Do(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

// Update is [Monitor.Do] for a change that somebody may be waiting for.
func (m *Monitor) Update(f func()) {
	m.Do(func() {
		if f(); m.changed != nil {
			close(m.changed)
			m.changed = nil
		}
	})
}

// Deadline is the end of a wait. The time that the server throttles moves it on.
type Deadline struct {
	at           time.Time
	throttledFor time.Duration // when it was set
}

// After returns the deadline of a wait that begins now, or when the current throttling is over.
func (m *Monitor) After(timeout time.Duration) (d Deadline) {
	m.Do(func() { d = Deadline{later(time.Now(), m.throttledUntil).Add(timeout), m.throttledFor} })
	return d
}

// Until returns the time that is left.
func (m *Monitor) Until(d Deadline) (left time.Duration) {
	m.Do(func() { left = time.Until(d.at) + m.throttledFor - d.throttledFor })
	return left
}

// Wait reports whether done, which runs under the lock, came true in time.
func (m *Monitor) Wait(ctx context.Context, d Deadline, done func() bool) bool {
	timer := time.NewTimer(m.Until(d))
	defer timer.Stop()
	for {
		var changed chan struct{}
		m.Do(func() {
			if !done() {
				m.changed = cmp.Or(m.changed, make(chan struct{}))
				changed = m.changed
			}
		})
		if changed == nil {
			return true
		}
		select {
		case <-changed:
		case <-timer.C:
			left := m.Until(d)
			if left <= 0 {
				return false
			}
			timer.Reset(left)
		case <-ctx.Done():
			return false
		}
	}
}

// noteThrottling keeps a throttled try and the pause after it out of every timeout.
func (m *Monitor) noteThrottling(took, pause time.Duration) {
	m.Do(func() {
		m.throttledFor, m.throttledUntil = m.throttledFor+took+pause, later(m.throttledUntil, time.Now().Add(pause))
	})
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
