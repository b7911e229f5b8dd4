// Package runner decides when each scenario runs, beside which others, and whether it runs again.
// It knows nothing of the protocol: a scenario is a [Job], and what came of it an [Outcome].
package runner

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// failedOpenings is how many connections in a row may fail to open, with nothing else running, before the server counts as gone.
const failedOpenings = 2

// Job is a scenario.
type Job struct {
	// Shares is equal among jobs that take turns on one connection. It is nil for a job with its own.
	Shares any
	// Spoils is set for a job that goes after the others on its connection.
	Spoils bool
	// CallsTools is set for a job that may change what others see.
	CallsTools bool
	// Late is set for a job that goes by what the others found.
	Late bool
	// OwnHandshake is set for a job that sends initialize itself.
	OwnHandshake bool
	// Once is set for a job that calls tools, and whose first try is its last unless the server was never reached.
	Once bool
}

// Try is one run of a job. Its outcome may change until its connection is closed.
type Try interface{ Outcome() Outcome }

// Worker runs jobs in turn, and passes a connection from one to the next.
type Worker[T Try] interface {
	// Run tries the job with this index. On the last try, nothing else runs.
	Run(job int, lastTry bool) T
	Close()
}

// Schedule runs the jobs of one revision.
type Schedule[T Try] struct {
	Jobs      []Job
	Pool      *Pool
	NewWorker func() Worker[T]
	// Forget drops what tries have cached for each other, before any job runs again.
	Forget func()
	// Gone is told of the try that shows the server to be gone.
	Gone     func(T)
	Progress func(done int)

	mu          sync.Mutex
	tries       map[int]T
	connections int
	done        int
	misses      int
	gone        bool
}

// Run returns the try of each job that counts, and how many connections all tries took.
//
// Jobs first run in parallel. If the server cannot take that, they all run again one at a time. Late jobs follow, and
// then those that call tools, one at a time. Last, each job with a [RetryReason] is tried again alone.
func (s *Schedule[T]) Run(ctx context.Context) (tries map[int]T, connections int) {
	s.tries = map[int]T{}
	var plain, late, calling []int
	for i, job := range s.Jobs {
		switch {
		case job.CallsTools:
			calling = append(calling, i)
		case job.Late:
			late = append(late, i)
		default:
			plain = append(plain, i)
		}
	}
	if !s.Pool.IsSerial() {
		s.runQueues(plain, s.Pool.size)
	}
	if s.Pool.IsSerial() {
		s.done = 0
		s.Forget()
		s.runQueues(plain, 1)
	}
	s.runQueues(late, 1)
	s.runQueues(calling, 1)
	for i := range s.Jobs {
		// The refusal that ended the run is the finding, and no further try could be made.
		o := s.tries[i].Outcome()
		if s.Jobs[i].Once && o.Reached {
			continue
		}
		if endedRun := s.gone && o.OpenFailed && o.NewcomerRefused; Retry(o) != NoRetry && !endedRun && ctx.Err() == nil {
			s.Forget()
			s.runQueue([]int{i}, false, true)
		}
	}
	return s.tries, s.connections
}

// queues groups the jobs that take turns on one connection. The longest come first.
// A job that calls tools may build on the calls before it, so its queue waits for its turn.
func (s *Schedule[T]) queues(jobs []int, parallel bool) (queues [][]int) {
	index := map[any]int{}
	spoils := func(job int) bool { return s.Jobs[job].Spoils }
	keeps := func(job int) bool { return !spoils(job) }
	for _, job := range slices.Concat(slices.DeleteFunc(slices.Clone(jobs), spoils), slices.DeleteFunc(slices.Clone(jobs), keeps)) {
		key := s.Jobs[job].Shares
		if i, found := index[key]; found && key != nil {
			queues[i] = append(queues[i], job)
		} else {
			index[key], queues = len(queues), append(queues, []int{job})
		}
	}
	if s.Pool.distant && parallel {
		var short [][]int
		for _, queue := range queues {
			short = slices.AppendSeq(short, slices.Chunk(queue, distantQueue))
		}
		queues = short
	}
	slices.SortStableFunc(queues, func(a, b []int) int {
		if s.Jobs[a[0]].CallsTools {
			return cmp.Compare(a[len(a)-1], b[len(b)-1])
		}
		return cmp.Compare(len(b), len(a))
	})
	return queues
}

func (s *Schedule[T]) runQueues(jobs []int, atOnce int) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, queue := range s.queues(jobs, atOnce > 1) {
		group.Go(func() error {
			s.runQueue(queue, atOnce > 1, false)
			return nil
		})
	}
	_ = group.Wait() // no queue returns an error
}

// runQueue keeps other revisions' connections closed meanwhile, unless it runs in parallel.
func (s *Schedule[T]) runQueue(queue []int, parallel, lastTry bool) {
	defer s.Pool.acquire(!parallel)()
	worker := s.NewWorker()
	defer worker.Close()
	for _, job := range queue {
		if !parallel || !s.Pool.IsSerial() {
			s.note(job, worker.Run(job, lastTry || s.Jobs[job].Once), parallel, lastTry)
		}
	}
}

func (s *Schedule[T]) note(job int, try T, parallel, lastTry bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := try.Outcome()
	if earlier, tried := s.tries[job]; !tried || replaces(o, earlier.Outcome(), s.Jobs[job]) {
		s.tries[job] = try
	}
	s.connections += o.Connections
	switch {
	case (o.OpenFailed || o.Contended) && parallel:
		s.Pool.Serialize()
	case o.OpenFailed && !o.BesideOwn:
		if s.misses++; s.misses == failedOpenings {
			s.gone = true
			s.Gone(try)
		}
	case o.Reached:
		s.misses = 0
	}
	if !lastTry {
		s.done++
		s.Progress(s.done)
	}
}
