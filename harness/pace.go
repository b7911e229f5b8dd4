package harness

import (
	"cmp"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// A process or a nearby server costs processor time, so the fewest connections are quickest. A distant
// server costs round trips, so its scenarios are spread over many short-lived sessions.
const (
	distantRoundTrip = 20 * time.Millisecond
	distantJobs      = 24
	distantLane      = 3 // scenarios that share a session
	nearbyJobs       = 4
)

func (e *engine) isDistant() bool { return e.url != nil && e.roundTrip >= distantRoundTrip }

func (e *engine) defaultJobs() int {
	switch {
	case e.isDistant():
		return distantJobs
	case e.url != nil:
		return nearbyJobs
	}
	// One more than the processors fills the time that another launch spends closing.
	return min(runtime.GOMAXPROCS(0)+1, 8)
}

// judgeAll judges each planned revision. On a distant server they overlap, unless tool calls could change what another sees.
func (e *engine) judgeAll(plan []*greeting) []reports.Run {
	e.options.Jobs = cmp.Or(e.options.Jobs, e.defaultJobs())
	e.slots = semaphore.NewWeighted(int64(e.options.Jobs))
	planned := e.newRuns(plan)
	e.checkBans(planned)
	runs := make([]reports.Run, len(plan))
	var judging sync.WaitGroup
	for i, r := range planned {
		switch {
		case r.greeting.refused:
			runs[i] = e.notSpoken(r.greeting)
		case e.isDistant() && e.options.Jobs > 1 && !e.options.Calls.AllowsAny():
			judging.Go(func() { runs[i] = r.judge() })
		default:
			runs[i] = r.judge()
		}
	}
	judging.Wait()
	return runs
}

func (e *engine) progress(revision spec.Revision, done, total int) {
	if e.options.Progress != nil {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.options.Progress(revision, done, total)
	}
}
