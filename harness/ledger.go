package harness

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Ledger is a suite: its requirements and the code that judges them, in a fixed order.
type Ledger struct {
	ledger  *judge.Ledger
	checks  map[string]*Check
	sources map[*judge.Source]*source
}

// NewLedger gathers parts. It fails if two requirements share an id, one has no id or level, or a [Ref] names none.
func NewLedger(parts ...Part) (*Ledger, error) {
	l := &Ledger{checks: map[string]*Check{}, sources: map[*judge.Source]*source{}}
	parts = slices.Clone(parts)
	var requirements []*judge.Requirement
	byID, linked := map[string]*judge.Requirement{}, map[Part]bool{}
	for _, part := range parts {
		for _, check := range part.requirements() {
			switch known := l.checks[check.ID]; {
			case known == check, check.Unchecked == reference:
				continue
			case known != nil:
				return nil, fmt.Errorf("two checks have the id %q", check.ID)
			case check.ID == "" || !slices.Contains(spec.Levels(), check.Level):
				return nil, fmt.Errorf("the check %q needs an id and a level", check.ID)
			}
			l.checks[check.ID], byID[check.ID] = check, check.requirement()
			// One that is only listed in Judges may have code too.
			requirements, parts = append(requirements, byID[check.ID]), append(parts, check)
		}
	}
	var sources []*judge.Source
	for _, part := range parts {
		code := part.code()
		if code == nil || linked[part] {
			continue
		}
		for _, check := range part.requirements() {
			r := byID[check.ID]
			if r == nil {
				return nil, fmt.Errorf("%s judges %q, which is no requirement", code.Name, check.ID)
			}
			code.Requirements, r.NotSeen = append(code.Requirements, r), cmp.Or(r.NotSeen, code.notSeen)
		}
		linked[part], l.sources[&code.Source], sources = true, code, append(sources, &code.Source)
	}
	l.ledger = judge.NewLedger(requirements, sources)
	return l, nil
}

// IDs lists the ids of all requirements, in any revision.
func (l *Ledger) IDs() []string { return l.ledger.IDs() }

// Requirements lists what binds a server in a revision.
func (l *Ledger) Requirements(revision spec.Revision) (requirements []spec.Requirement) {
	for _, r := range l.ledger.Requirements {
		if r.ExistsIn(revision) {
			requirements = append(requirements, r.Describe(revision))
		}
	}
	return requirements
}

// Scope describes a run with these options. [Run] puts it in its report.
func (l *Ledger) Scope(options Options) reports.Scope {
	scope := reports.Scope{IDs: l.IDs(), Only: options.Only, Skip: options.Skip, SomeRevisions: len(options.Revisions) > 0 && !options.AllRevisions}
	if slices.ContainsFunc(l.ledger.Sources, func(s *judge.Source) bool { return s.IsScenario && options.Skip.Match(s.Requirements[0].ID) }) {
		scope.PartlySeen = slices.DeleteFunc(l.IDs(), func(id string) bool { return !l.ledger.Requirement(id).IsWatched() })
	}
	return scope
}
