package harness

import (
	"cmp"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	subjectsWithEvidence = 5
	// Past fewSubjects of one check, a further one is named only while the run has room for it.
	fewSubjects   = 20
	otherSubjects = "(others)"
	// The bytes that a finding takes beside its words, and that it takes in each tally.
	findingWeight = 300
	mentionWeight = 64
	messageBytes  = 1000
	subjectBytes  = 300
)

// verdict is one judgement of one thing.
type verdict struct {
	status    reports.Status
	subject   string
	message   string
	fix       string
	at        Witness
	cause     reports.Cause
	blockedBy string
}

// finding is a verdict as it is kept.
type finding struct {
	verdict
	evidence   []reports.Evidence
	method     string // whose reply it rests on
	lacksScope bool
}

// score is what has been found about one check, in bounded memory.
type score struct {
	examined, failures int
	first              map[reports.Status]*finding
	subjects           []*finding
	named              map[subjectKey]bool
	passed             subjectSet
}

type subjectKey struct {
	name   string
	status reports.Status
}

// tally holds scores, for one attempt or merged for a run.
type tally struct {
	mu     sync.Mutex
	scores map[*Check]*score
	pool   *findingPool // nil for a merged one
	seen   subjectSet
}

// findingPool bounds the memory of a run's subjects. Each attempt that sees the same list finds the same, and they share that.
type findingPool struct {
	mu    sync.Mutex
	room  int
	known map[verdict]*finding
	names subjectNames
}

// share returns a finding like f, which has no evidence, or else f with the subject that stands for all that found no room.
func (p *findingPool) share(f *finding) *finding {
	p.mu.Lock()
	defer p.mu.Unlock()
	known := p.known[f.verdict]
	switch {
	case p.room <= 0:
		f.subject = otherSubjects
		return f
	case known == nil:
		if p.known == nil {
			p.known = map[verdict]*finding{}
		}
		known, p.known[f.verdict] = f, f
		p.room -= findingWeight + len(f.subject) + len(f.message)
	}
	p.room -= mentionWeight
	return known
}

func (t *tally) scoreOf(check *Check) *score {
	if t.scores[check] == nil {
		if t.scores == nil {
			t.scores = map[*Check]*score{}
		}
		t.scores[check] = &score{first: map[reports.Status]*finding{}, named: map[subjectKey]bool{}}
	}
	return t.scores[check]
}

func (t *tally) add(check *Check, v verdict) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s := t.scoreOf(check)
	switch v.status {
	case reports.Pass:
		if t.pool != nil {
			t.pool.names.add(&s.passed, v.subject)
		}
		if s.examined++; v.message == "" {
			return
		}
	case reports.Fail:
		s.examined++
		s.failures++
	default:
	}
	v.subject, v.message = text.Printable(text.Clip(v.subject, subjectBytes)), text.Printable(text.Clip(v.message, messageBytes))
	f := &finding{verdict: v, method: methodOf(v.at)}
	if head := deniedHead(v.at); head != nil {
		f.lacksScope = head.HTTP.Denial == transcript.LacksScope
	}
	f.at = nil // a witness holds a whole message
	if t.pool != nil && len(s.subjects) >= fewSubjects && s.first[f.status] != nil && s.isNew(f) {
		s.keep(t.pool.share(f))
	} else if s.keep(f) && v.at != nil {
		f.evidence = v.at.Evidence()
	}
}

// keep files a finding, and reports whether it is one of the few that show their evidence.
func (s *score) keep(f *finding) bool {
	earlier := s.first[f.status]
	isFirst := earlier == nil || (f.cause.Inconclusive() && !earlier.cause.Inconclusive())
	if isFirst {
		s.first[f.status] = f
	}
	if !s.isNew(f) {
		return isFirst
	}
	s.named[subjectKey{f.subject, f.status}], s.subjects = true, append(s.subjects, f)
	return isFirst || len(s.subjects) <= subjectsWithEvidence
}

// isNew reports whether a finding adds to the subjects.
func (s *score) isNew(f *finding) bool {
	return !s.named[subjectKey{f.subject, f.status}] && (f.status == reports.Fail || (f.status == reports.Untested && f.subject != ""))
}

// merge adds a finished tally.
func (t *tally) merge(other *tally) {
	t.seen.merge(&other.seen)
	for check, from := range other.scores {
		s := t.scoreOf(check)
		s.examined += from.examined
		s.failures += from.failures
		s.passed.merge(&from.passed)
		for _, f := range from.first {
			s.keep(f)
		}
		for _, f := range from.subjects {
			s.keep(f)
		}
	}
}

// failed returns those of the checks that have a failure.
func (t *tally) failed(checks []*Check) (failed []*Check) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, check := range checks {
		if s := t.scores[check]; s != nil && s.failures > 0 {
			failed = append(failed, check)
		}
	}
	return failed
}

func (t *tally) has(check *Check) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.scores[check] != nil
}

// outcome picks the finding that decides the status. A pass does not stand where the rest was cut off.
func (s *score) outcome() *finding {
	untested := s.first[reports.Untested]
	switch {
	case s.first[reports.Error] != nil || s.failures > 0:
		return cmp.Or(s.first[reports.Fail], s.first[reports.Error])
	case untested != nil && untested.cause.Inconclusive():
		return untested
	case s.examined > 0:
		return cmp.Or(s.first[reports.Pass], &finding{verdict: verdict{status: reports.Pass}})
	}
	return cmp.Or(untested, s.first[reports.Skip])
}
