package reports

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/spec"
)

// entry is a result with every revision in which it came out the same.
type entry struct {
	Result
	Outcome   outcome
	Revisions []spec.Revision
	Failed    []Subject // named, and not excused one by one; the first is what Message is about
	Excused   []Subject
	Blocks    []string // the requirements that stayed untested because of it
}

func entryOf(run *Run, result *Result) *entry {
	e := &entry{Result: *result, Outcome: result.outcome(), Revisions: []spec.Revision{run.Revision}}
	led := false
	for _, subject := range result.Subjects {
		switch {
		case subject.Status != Fail:
		case subject.Known != nil && result.Known == nil:
			e.Excused = append(e.Excused, subject)
		default:
			// The result's own message is about its first failure, which a baseline may have excused.
			if !led && len(e.Excused) > 0 {
				e.Message, e.Evidence = subject.Message, subject.Evidence
			}
			if led = true; subject.Name != "" {
				e.Failed = append(e.Failed, subject)
			}
		}
	}
	return e
}

func entriesOf(runs []*Run) []*entry {
	type sameness struct {
		id, message, subjects, excuse, sdks string
		outcome                             outcome
		level                               spec.Level
		gates                               bool
	}
	var entries []*entry
	seen := map[sameness]*entry{}
	for _, run := range runs {
		blocks := map[string][]string{}
		for _, result := range run.Results {
			if result.Status == Untested && result.BlockedBy != "" {
				blocks[result.BlockedBy] = append(blocks[result.BlockedBy], result.ID)
			}
		}
		for i := range run.Results {
			e := entryOf(run, &run.Results[i])
			key := sameness{e.ID, e.Message, strings.Join(subjectNames(e.Failed), "\n"), e.Excuse(), e.bare(), e.Outcome, e.Level, e.Gates}
			if earlier := seen[key]; earlier != nil {
				// The newest revision with a handshake speaks for the others: its messages are free of _meta.
				if !run.Revision.IsStateless() && run.Revision > slices.Max(earlier.Revisions) {
					earlier.Result, earlier.Failed = e.Result, e.Failed
				}
				earlier.Revisions, e = append(earlier.Revisions, run.Revision), earlier
			} else {
				seen[key], entries = e, append(entries, e)
			}
			e.Blocks = append(e.Blocks, blocks[e.ID]...)
		}
	}
	for _, e := range entries {
		slices.Sort(e.Blocks)
		e.Blocks = slices.Compact(e.Blocks)
	}
	slices.SortStableFunc(entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.urgency(), b.urgency()), cmp.Compare(a.Outcome, b.Outcome))
	})
	return entries
}

// repeats reports whether another requirement has failed on the very same messages.
func (e *entry) repeats(other *entry) bool {
	return e.ID != other.ID && e.Message == other.Message && len(e.Evidence) > 0 && reflect.DeepEqual(e.Evidence, other.Evidence) &&
		slices.Equal(subjectNames(e.Failed), subjectNames(other.Failed))
}

func subjectNames(subjects []Subject) []string {
	names := make([]string, len(subjects))
	for i, subject := range subjects {
		names[i] = cmp.Or(subject.Name, "(unnamed)")
	}
	return names
}

// Scope reads "MUST, 2025-11-25", and says so where a lesser failure decides the verdict.
func (e *entry) Scope() string {
	parts := []string{strings.ToUpper(string(e.Level))}
	first, last := e.Revisions[0], e.Revisions[len(e.Revisions)-1]
	if len(e.Revisions) > 2 && slices.Equal(e.Revisions, spec.Between(first, last)) {
		parts = append(parts, string(first+" to "+last))
	} else {
		for _, revision := range e.Revisions {
			parts = append(parts, string(revision))
		}
	}
	if e.failsRun() && e.Outcome != failed {
		parts = append(parts, "fails the run")
	}
	return strings.Join(parts, ", ")
}

// Excuse is what the baseline says of a known failure.
func (e *entry) Excuse() string { return e.Known.excuse() }

func (k *Known) excuse() string {
	if k == nil {
		return ""
	}
	excuse := cmp.Or(k.Reason, "In the baseline.")
	if k.Expires != "" {
		excuse += " (until " + k.Expires + ")"
	}
	return excuse
}

// urgency is the order of entries in every format for people.
type urgency int

const (
	decisive urgency = iota // it decides the verdict, whatever its level
	own                     // a finding that is likely the author's doing
	shared                  // a finding that a bare server of the SDK has too
	known
	unremarkable
)

// groupTitles head the entries that Markdown and HTML fold away.
var groupTitles = map[urgency]string{shared: "Likely the SDK's doing", known: "Known failures", unremarkable: "Other results"}

func (e *entry) urgency() urgency {
	switch {
	case e.failsRun(), e.Outcome == broke:
		return decisive
	case e.Outcome > excused:
		return unremarkable
	case e.Outcome == excused:
		return known
	case len(e.AlsoIn) > 0:
		return shared
	}
	return own
}

// severity is the three-step scale of annotations and SARIF.
type severity int

const (
	severe severity = iota
	moderate
	slight
)

func (e *entry) severity() severity {
	switch {
	case e.urgency() == decisive:
		return severe
	case e.Outcome <= warned:
		return moderate
	}
	return slight
}
