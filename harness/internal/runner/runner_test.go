package runner

import (
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestRunner(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "runner")
}

var _ = DescribeTable("the decision to retry",
	func(o Outcome, reason RetryReason) { Expect(Retry(o)).To(Equal(reason)) },
	Entry("a pass", Outcome{}, NoRetry),
	Entry("a plain failure", Outcome{Failed: true, FailedGating: true}, NoRetry),
	Entry("a timeout that failed nothing", Outcome{Unstable: true}, NoRetry),
	Entry("a failure after a timeout", Outcome{Unstable: true, Failed: true}, UnderLoad),
	Entry("an abort after a timeout", Outcome{Unstable: true, Aborted: true}, UnderLoad),
	Entry("a note on a dirty connection", Outcome{Dirty: true, Failed: true}, NoRetry),
	Entry("a gating failure on a dirty connection", Outcome{Dirty: true, Failed: true, FailedGating: true}, DirtyConnection),
	Entry("a pass that lost a message to the shared limit", Outcome{OutOfMemory: true}, SharedMemory),
)

// fakeTry is the nth try at a job, on a worker's connection.
type fakeTry struct {
	outcome     Outcome
	job, worker int
	lastTry     bool
}

func (t *fakeTry) Outcome() Outcome { return t.outcome }

// script gives each job its outcomes in turn, and then passes. It logs the tries.
type script struct {
	mu       sync.Mutex
	outcomes map[int][]Outcome
	log      []*fakeTry
	workers  int
	gone     *fakeTry
}

type fakeWorker struct {
	*script
	number int
}

func (fakeWorker) Close() {}

func (w fakeWorker) Run(job int, lastTry bool) *fakeTry {
	w.mu.Lock()
	defer w.mu.Unlock()
	t := &fakeTry{outcome: Outcome{Reached: true}, job: job, worker: w.number, lastTry: lastTry}
	if left := w.outcomes[job]; len(left) > 0 {
		t.outcome, w.outcomes[job] = left[0], left[1:]
	}
	w.log = append(w.log, t)
	return t
}

func (s *script) run(pool *Pool, jobs ...Job) map[int]*fakeTry {
	tries, _ := (&Schedule[*fakeTry]{
		Jobs: jobs, Pool: pool, Forget: func() {}, Progress: func(int) {}, Gone: func(t *fakeTry) { s.gone = t },
		NewWorker: func() Worker[*fakeTry] {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.workers++
			return fakeWorker{s, s.workers}
		},
	}).Run(GinkgoT().Context())
	return tries
}

var _ = Describe("a schedule", func() {
	It("gives jobs of one kind one connection, and each other job its own", func() {
		s := &script{}
		tries := s.run(NewPool(4, 0), Job{Shares: "a"}, Job{}, Job{Shares: "a"}, Job{})
		Expect(tries[0].worker).To(Equal(tries[2].worker))
		Expect(s.workers).To(Equal(3))
	})

	It("spreads them over more connections to a distant server", func() {
		s := &script{}
		s.run(NewPool(0, time.Second), slices.Repeat([]Job{{Shares: "a"}}, 7)...)
		Expect(s.workers).To(Equal(3))
	})

	It("calls tools after the rest, and retries last", func() {
		s := &script{outcomes: map[int][]Outcome{1: {{Unstable: true, Failed: true}}}}
		tries := s.run(NewPool(4, 0), Job{CallsTools: true}, Job{})
		Expect(s.log).To(HaveExactElements(HaveField("Outcome().Failed", true), BeIdenticalTo(tries[0]), BeIdenticalTo(tries[1])))
		Expect([]bool{tries[0].lastTry, tries[1].lastTry}).To(Equal([]bool{false, true}))
	})

	It("does not repeat a job that retries its own calls", func() {
		s := &script{outcomes: map[int][]Outcome{0: {{Reached: true, Unstable: true, Failed: true}}}}
		s.run(NewPool(4, 0), Job{CallsTools: true, Once: true})
		Expect(s.log).To(HaveLen(1))
		Expect(s.log[0].lastTry).To(BeTrue())
	})

	It("starts over, one at a time, where the server cannot take two connections", func() {
		s, pool := &script{outcomes: map[int][]Outcome{0: {{Contended: true, Failed: true}}}}, NewPool(4, 0)
		tries := s.run(pool, Job{}, Job{})
		Expect(pool.IsSerial()).To(BeTrue())
		Expect(tries[0].outcome.Failed).To(BeFalse())
	})

	It("keeps a sound failure if the server is gone by the time of the retry", func() {
		s := &script{outcomes: map[int][]Outcome{0: {{Dirty: true, Failed: true, FailedGating: true}, {Aborted: true, Inconclusive: true}}}}
		Expect(s.run(NewPool(1, 0), Job{})[0].outcome.Failed).To(BeTrue())
		Expect(s.log).To(HaveLen(2))
	})

	DescribeTable("takes the server for gone after two failed openings in a row",
		func(second Outcome, gone bool) {
			s := &script{outcomes: map[int][]Outcome{0: {{OpenFailed: true}}, 1: {second}}}
			s.run(NewPool(1, 0), Job{}, Job{})
			Expect(s.gone != nil).To(Equal(gone))
		},
		Entry("as here", Outcome{OpenFailed: true}, true),
		Entry("but not where the second was beside the scenario's own", Outcome{OpenFailed: true, BesideOwn: true}, false),
		Entry("nor where it opened", Outcome{Reached: true}, false),
	)
})
