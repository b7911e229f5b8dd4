package judge

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

const (
	subjectsWithEvidence = 5
	// Past fewSubjects of one requirement, a further one is named only while the run has room for it.
	fewSubjects   = 20
	otherSubjects = "(others)"
	// The bytes that a finding takes beside its words, and that it takes in each tally.
	findingWeight = 300
	mentionWeight = 64
	messageBytes  = 1000
	subjectBytes  = 300
)

// Evidence is what a verdict points at: a reply, an event, or a value in a message.
type Evidence interface{ Evidence() []reports.Evidence }

// Verdict is one judgement of one thing.
type Verdict struct {
	Status                reports.Status
	Subject, Message, Fix string
	At                    Evidence
	// Cause and BlockedBy say why it is untested.
	Cause     reports.Cause
	BlockedBy string
}

// Broken is the verdict on a requirement whose code panicked.
func Broken(fault any) Verdict {
	return Verdict{Status: reports.Error, Message: fmt.Sprint("The check broke: ", fault)}
}

// finding is a verdict as it is kept, without the message that it points at.
type finding struct {
	Verdict
	evidence   []reports.Evidence
	calls      []reports.Call // repeat a failure
	method     string         // whose reply it depends on
	lacksScope bool
}

// findings is what has been found about one requirement, in bounded memory.
type findings struct {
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

// Tally holds the findings of one try at a scenario, so that the try can be dropped whole. Any goroutine may add to it.
type Tally struct {
	mu    sync.Mutex
	all   map[*Requirement]*findings
	seen  subjectSet
	calls []reports.Call
	store *findingStore // nil for the sum of tallies
}

// findingStore bounds the memory of a run's findings. Each try that sees the same list finds the same, and they share that.
type findingStore struct {
	mu    sync.Mutex
	room  int
	known map[Verdict]*finding
	names subjectNames
}

// share returns a finding like f, which has no evidence, or else f with the subject that stands for all that found no room.
func (s *findingStore) share(f *finding) *finding {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.known[f.Verdict]
	switch {
	case s.room <= 0:
		f.Subject = otherSubjects
		return f
	case known == nil:
		if s.known == nil {
			s.known = map[Verdict]*finding{}
		}
		known, s.known[f.Verdict] = f, f
		s.room -= findingWeight + len(f.Subject) + len(f.Message)
	}
	s.room -= mentionWeight
	return known
}

func (t *Tally) of(r *Requirement) *findings {
	if t.all[r] == nil {
		if t.all == nil {
			t.all = map[*Requirement]*findings{}
		}
		t.all[r] = &findings{first: map[reports.Status]*finding{}, named: map[subjectKey]bool{}}
	}
	return t.all[r]
}

// Add counts a verdict on a requirement.
func (t *Tally) Add(r *Requirement, v Verdict) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found := t.of(r)
	switch v.Status {
	case reports.Pass:
		if t.store != nil {
			t.store.names.add(&found.passed, v.Subject)
		}
		if found.examined++; v.Message == "" {
			return
		}
	case reports.Fail:
		found.examined++
		found.failures++
	default:
	}
	v.Subject, v.Message = text.Printable(text.Clip(v.Subject, subjectBytes)), text.Printable(text.Clip(v.Message, messageBytes))
	denial := transcript.DenialIn(v.At)
	f := &finding{Verdict: v, method: methodOf(v.At), lacksScope: denial != nil && denial.HTTP.Denial == transcript.LacksScope}
	f.At = nil
	if t.store != nil && len(found.subjects) >= fewSubjects && found.first[f.Status] != nil && found.isNew(f) {
		found.keep(t.store.share(f))
	} else if found.keep(f) && v.At != nil {
		f.evidence, f.calls = v.At.Evidence(), t.calls
	}
}

// SetCalls gives the tool calls that repeat the failures which are added from now on, or nil.
func (t *Tally) SetCalls(calls []reports.Call) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls = calls
}

// Calls returns what [Tally.SetCalls] was given last.
func (t *Tally) Calls() []reports.Call {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls
}

// methodOf returns the method whose reply some evidence is, or "". What follows a breach says nothing of the method.
func methodOf(at Evidence) string {
	switch at := at.(type) {
	case *transcript.Reply:
		if !at.Request.Excused {
			return at.Request.Method()
		}
	case *transcript.Event:
		if at != nil && at.Kind == transcript.Unanswered {
			return at.Method()
		}
	}
	return ""
}

// keep files a finding, and reports whether it is one of the few that show their evidence.
func (s *findings) keep(f *finding) bool {
	earlier := s.first[f.Status]
	isFirst := earlier == nil || (f.Cause.Inconclusive() && !earlier.Cause.Inconclusive())
	if isFirst {
		s.first[f.Status] = f
	}
	if !s.isNew(f) {
		return isFirst
	}
	s.named[subjectKey{f.Subject, f.Status}], s.subjects = true, append(s.subjects, f)
	return isFirst || len(s.subjects) <= subjectsWithEvidence
}

// isNew reports whether a finding adds to the subjects.
func (s *findings) isNew(f *finding) bool {
	return !s.named[subjectKey{f.Subject, f.Status}] && (f.Status == reports.Fail || (f.Status == reports.Untested && f.Subject != ""))
}

func (t *Tally) merge(other *Tally) {
	t.seen.merge(&other.seen)
	for r, from := range other.all {
		into := t.of(r)
		into.examined += from.examined
		into.failures += from.failures
		into.passed.merge(&from.passed)
		for _, f := range from.first {
			into.keep(f)
		}
		for _, f := range from.subjects {
			into.keep(f)
		}
	}
}

// HasFailed reports whether a requirement that matches has a failure.
func (t *Tally) HasFailed(match func(*Requirement) bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for r, found := range t.all {
		if found.failures > 0 && match(r) {
			return true
		}
	}
	return false
}

func (t *Tally) has(r *Requirement) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.all[r] != nil
}

// Finish says what became of the requirements that a scenario did not get to judge. ending is nil if it ran to its end.
func (t *Tally) Finish(scenario *Source, ending *Verdict) {
	var blocker string
	if i := slices.IndexFunc(scenario.Requirements, func(r *Requirement) bool { return t.HasFailed(func(failed *Requirement) bool { return failed == r }) }); i >= 0 {
		blocker = scenario.Requirements[i].ID
	}
	for i, r := range scenario.Requirements {
		switch {
		case ending != nil && ending.Status == reports.Error:
			t.Add(r, *ending)
		case i > 0 && r.own != nil && r.own.Watch != nil: // it has the traffic of other scenarios to go by
		case ending != nil && (ending.Cause.Inconclusive() || !t.has(r)):
			v := *ending
			v.BlockedBy = blocker
			t.Add(r, v)
		case blocker != "" && !t.has(r) && r.NotSeen == "":
			t.Add(r, Verdict{Status: reports.Untested, Cause: reports.Blocked, BlockedBy: blocker, Message: "It cannot be judged while " + blocker + " fails."})
		}
	}
}

// deciding picks the finding that decides the status, or nil. A pass does not stand where the rest was cut off.
func (s *findings) deciding() *finding {
	untested := s.first[reports.Untested]
	switch {
	case s.first[reports.Error] != nil || s.failures > 0:
		return cmp.Or(s.first[reports.Fail], s.first[reports.Error])
	case untested != nil && untested.Cause.Inconclusive():
		return untested
	case s.examined > 0:
		return cmp.Or(s.first[reports.Pass], &finding{Verdict: Verdict{Status: reports.Pass}})
	}
	return cmp.Or(untested, s.first[reports.Skip])
}
