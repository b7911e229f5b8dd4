// Package judge turns events and verdicts into results. It knows which requirements apply to a server, shows events to
// the watchers, and keeps the findings in bounded memory. It does no I/O, so it works on a recording as on a live connection.
package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Scope says where a requirement applies, or a source runs.
type Scope struct {
	// Revisions and Transports are nil for all.
	Revisions  []spec.Revision
	Transports []spec.Transport
	Needs      string
	SkipIf     func(*transcript.Server) string
	CallsTools bool
}

// Requirement is a rule, as harness.Check describes it.
type Requirement struct {
	Scope
	ID       string
	Level    spec.Level
	LevelAt  map[spec.Revision]spec.Level
	Sections []spec.Section

	Rule, Sends, Passes, Fix, NotSeen, Unchecked string
	JudgesExcused                                bool
	// ReviewsCalls is set where it judges the tool calls that users write.
	ReviewsCalls bool

	own     *Source   // its own code, or nil
	sources []*Source // all that judge it, its own first
}

// Source is code that judges requirements: a scenario, a watcher, or both.
type Source struct {
	Scope
	Name, Sends string
	// Requirements are those that it judges. --skip leaves the source out with the first.
	Requirements []*Requirement
	// IsOwn says that the source is the code of the first requirement.
	IsOwn bool

	// Reads is the list method whose result is all that the scenario looks at, or "".
	Reads string

	IsScenario, Anonymous, NamesTools bool
	Watch                             func(*Watchers) func(*transcript.Event)
}

// Ledger holds the requirements of a suite and their sources, in a fixed order.
type Ledger struct {
	Requirements []*Requirement
	Sources      []*Source
	byID         map[string]*Requirement
}

// NewLedger links requirements and sources. Areas stand in the order of their first source, or else their first requirement.
func NewLedger(requirements []*Requirement, sources []*Source) *Ledger {
	l := &Ledger{Requirements: requirements, Sources: sources, byID: map[string]*Requirement{}}
	rank := map[string]int{}
	for i, r := range slices.Backward(requirements) {
		rank[spec.Area(r.ID)], l.byID[r.ID] = i, r
	}
	for _, source := range slices.Backward(sources) {
		rank[spec.Area(source.Requirements[0].ID)] = slices.Index(requirements, source.Requirements[0])
	}
	for _, source := range sources {
		for i, r := range source.Requirements {
			if i == 0 && source.IsOwn {
				r.own, r.sources = source, slices.Insert(r.sources, 0, source)
			} else {
				r.sources = append(r.sources, source)
			}
		}
	}
	slices.SortStableFunc(l.Requirements, func(a, b *Requirement) int { return rank[spec.Area(a.ID)] - rank[spec.Area(b.ID)] })
	slices.SortStableFunc(l.Sources, func(a, b *Source) int {
		return slices.Index(l.Requirements, a.Requirements[0]) - slices.Index(l.Requirements, b.Requirements[0])
	})
	return l
}

// IDs lists the ids of all requirements, in any revision.
func (l *Ledger) IDs() []string {
	ids := make([]string, len(l.Requirements))
	for i, r := range l.Requirements {
		ids[i] = r.ID
	}
	return ids
}

// Requirement returns the one with that id, or nil.
func (l *Ledger) Requirement(id string) *Requirement { return l.byID[id] }

// Describe returns the requirement as it stands in a revision.
func (r *Requirement) Describe(revision spec.Revision) spec.Requirement {
	d := spec.Requirement{
		ID: r.ID, Level: r.LevelIn(revision), Needs: r.Needs, Sections: []spec.Section{},
		Rule: r.Rule, Sends: r.Sends, Passes: r.Passes, Fix: r.Fix, Checked: r.Unchecked == "", Reason: r.Unchecked,
		Revisions:  slices.DeleteFunc(spec.Revisions(), func(other spec.Revision) bool { return !r.ExistsIn(other) }),
		Transports: slices.DeleteFunc(spec.Transports(), func(t spec.Transport) bool { return !r.binds(revision, t) }),
	}
	for _, cited := range r.Sections {
		if section, exists := cited.In(revision); exists && section != "" && !slices.Contains(d.Sections, section) {
			d.Sections = append(d.Sections, section)
		}
	}
	if len(d.Sections) > 0 {
		d.Spec = d.Sections[0].URL(revision)
	}
	for _, source := range r.sources {
		if d.Sends = cmp.Or(d.Sends, source.Sends); r.own == nil {
			d.Needs = cmp.Or(d.Needs, source.Needs)
		}
		if spec.Area(r.ID) == string(spec.ClientSide) {
			d.Sends = cmp.Or(d.Sends, "Nothing: judge --side client reads a recording.")
		} else if source.Watch != nil {
			d.Sends = cmp.Or(d.Sends, "Nothing of its own: it watches the traffic of every scenario.")
		}
	}
	return d
}

// LevelIn returns the requirement's level in a revision.
func (r *Requirement) LevelIn(revision spec.Revision) spec.Level {
	return cmp.Or(r.LevelAt[revision], r.Level)
}

// ExistsIn reports whether the requirement is part of a revision, on any transport.
func (r *Requirement) ExistsIn(revision spec.Revision) bool {
	return slices.ContainsFunc(spec.Transports(), func(t spec.Transport) bool { return r.binds(revision, t) })
}

// IsWatched reports whether a watcher judges the requirement, so that any scenario's traffic may fail it.
func (r *Requirement) IsWatched() bool {
	return slices.ContainsFunc(r.sources, func(s *Source) bool { return s.Watch != nil })
}

// binds reports whether the requirement is part of a revision on a transport, whatever the server.
func (r *Requirement) binds(revision spec.Revision, transport spec.Transport) bool {
	return r.covers(revision, transport) &&
		(len(r.sources) == 0 || slices.ContainsFunc(r.sources, func(s *Source) bool { return s.covers(revision, transport) }))
}

func (s Scope) covers(revision spec.Revision, transport spec.Transport) bool {
	return (s.Revisions == nil || slices.Contains(s.Revisions, revision)) && (s.Transports == nil || slices.Contains(s.Transports, transport)) &&
		(transport != spec.SSE || !revision.IsStateless())
}

// skipReason says why the scope does not take in a server, or returns "".
func (s Scope) skipReason(server *transcript.Server) string {
	switch {
	case !s.covers(server.Revision, server.Transport):
		return otherTransport(server)
	case server.NeedsAuth, server.NoSession:
		return "" // what it declares is not known
	case s.Needs != "" && !server.Declares(s.Needs):
		return fmt.Sprintf("The server does not declare %s.", s.Needs)
	case s.SkipIf != nil:
		return s.SkipIf(server)
	}
	return ""
}

// skipReason also takes that of the requirement's sources, if none of them runs.
func (r *Requirement) skipReason(server *transcript.Server) string {
	if !r.binds(server.Revision, server.Transport) {
		return otherTransport(server)
	}
	reason := r.Scope.skipReason(server)
	if reason != "" {
		return reason
	}
	for _, source := range r.sources {
		if reason = source.skipReason(server); reason == "" {
			break
		}
	}
	return reason
}

func otherTransport(server *transcript.Server) string {
	return fmt.Sprintf("It does not apply to the %s transport.", server.Transport)
}

// IsOnlyForURLs reports whether the requirement is about HTTP.
func (r *Requirement) IsOnlyForURLs() bool {
	return !slices.ContainsFunc(spec.Revisions(), func(revision spec.Revision) bool { return r.binds(revision, spec.Stdio) })
}

// NeedsProbe reports whether traffic that others have made cannot show the requirement.
func (r *Requirement) NeedsProbe() bool {
	return !slices.ContainsFunc(r.sources, func(s *Source) bool { return s.Watch != nil || s.Reads != "" })
}
