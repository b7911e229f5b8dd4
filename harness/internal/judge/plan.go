package judge

import (
	"slices"
	"sync"
	"time"

	"github.com/mcp-conform/mcp-conform/harness/internal/limits"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Settings are the user's choices that bear on judging.
type Settings struct {
	Only, Skip spec.Selectors
	// RevisionsChosen is set where the user named the revisions to judge, or asked for all.
	RevisionsChosen bool
	AllowsCalls     bool
	// JudgesAllCalls is set where a wanted result rests on every scenario that calls tools.
	JudgesAllCalls bool
	// FromTrace is set where no scenario runs. What the server declares is then known only at the end, for [Plan.Rescope].
	FromTrace bool
	// Timeout is how long the client waited for an answer.
	Timeout time.Duration
	Limits  limits.Limits
}

// Selects reports whether the user wants a requirement's result.
func (s Settings) Selects(id string) bool { return spec.Selects(s.Only, s.Skip, id) }

// Plan judges one server by one revision. It is the one place that decides what applies, and what has to run.
type Plan struct {
	Settings
	Server *transcript.Server
	// Common holds what scenarios and watchers share.
	Common sync.Map

	ledger      *Ledger
	skipped     map[*Requirement]string // why each does not apply
	watchers    []*Source
	store       findingStore
	total       Tally
	unreadLists sync.Map // unreadList, by method
}

// Plan prepares to judge a server.
func (l *Ledger) Plan(server *transcript.Server, settings Settings) *Plan {
	p := &Plan{Settings: settings, Server: server, ledger: l, skipped: map[*Requirement]string{}}
	p.store.room, p.store.names.room = settings.Limits.Findings, settings.Limits.SubjectNames
	if !settings.FromTrace {
		p.Rescope()
	}
	p.watchers = slices.DeleteFunc(slices.Clone(l.Sources), func(s *Source) bool { return s.Watch == nil || !p.Needs(s) || server.NeedsAuth })
	return p
}

// Rescope decides which requirements apply, by what is known of the server.
func (p *Plan) Rescope() {
	for _, r := range p.ledger.Requirements {
		p.skipped[r] = r.skipReason(p.Server)
		// What else could rule a probe out is what discovery finds.
		if p.FromTrace && r.NeedsProbe() && r.binds(p.Server.Revision, p.Server.Transport) {
			p.skipped[r] = Scope{Needs: r.Describe(p.Server.Revision).Needs}.skipReason(p.Server)
		}
	}
}

// Exclude skips a requirement for a reason that only the caller knows.
func (p *Plan) Exclude(r *Requirement, reason string) { p.skipped[r] = reason }

// Wants reports whether a requirement applies, and the user wants its result.
func (p *Plan) Wants(r *Requirement) bool { return p.skipped[r] == "" && p.Selects(r.ID) }

// Needs reports whether a source has to run for a result that is wanted.
func (p *Plan) Needs(s *Source) bool {
	applies := s.covers(p.Server.Revision, p.Server.Transport) && (p.FromTrace || s.skipReason(p.Server) == "")
	return applies && slices.ContainsFunc(s.Requirements, p.Wants)
}

// Reviewers lists the wanted requirements that judge the tool calls of a scenario, beside its own.
func (p *Plan) Reviewers(scenario *Source) []*Requirement {
	var reviewers []*Requirement
	for _, r := range p.ledger.Requirements {
		if r.ReviewsCalls && p.Wants(r) && !slices.Contains(scenario.Requirements, r) {
			reviewers = append(reviewers, r)
		}
	}
	return reviewers
}

// Scenarios lists those that have to run: for their own results, or to give the watchers traffic.
func (p *Plan) Scenarios() []*Source {
	return slices.DeleteFunc(slices.Clone(p.ledger.Sources), func(s *Source) bool {
		switch {
		case !s.IsScenario, s.CallsTools && !p.AllowsCalls, p.Server.NeedsAuth && !s.Anonymous:
			return true
		case p.Needs(s), s.CallsTools && p.JudgesAllCalls && s.skipReason(p.Server) == "":
			return false
		}
		isWatched := len(p.watchers) > 0 || (s.NamesTools && len(p.Reviewers(s)) > 0)
		return !isWatched || s.skipReason(p.Server) != "" || p.Skip.Match(s.Requirements[0].ID)
	})
}

// ReportsTimeout reports whether a failure of the requirement stands for an unanswered request, so that the watchers need not report it too.
// If --only excludes the requirement, jsonrpc/request-answered reports a lost reply instead.
func (p *Plan) ReportsTimeout(r *Requirement, lost bool) bool {
	return p.skipped[r] == "" && r.LevelIn(p.Server.Revision) == spec.Must && (!lost || p.Selects(r.ID) || p.Skip.Match(r.ID))
}

// isMust reports whether a requirement is a MUST that applies, and that the user has not skipped.
func (p *Plan) isMust(r *Requirement) bool {
	return p.skipped[r] == "" && !p.Skip.Match(r.ID) && r.LevelIn(p.Server.Revision) == spec.Must
}

// NewTally returns an empty tally, which counts once it is given to [Plan.Add].
func (p *Plan) NewTally() *Tally { return &Tally{store: &p.store} }

// Add makes a tally count. Nothing may be added to that afterwards.
func (p *Plan) Add(t *Tally) { p.total.merge(t) }

// FailOnce adds a failure, unless the requirement has failed on that subject already. It comes after every tally was added.
func (p *Plan) FailOnce(r *Requirement, v Verdict) {
	if !p.total.of(r).named[subjectKey{v.Subject, reports.Fail}] {
		p.total.Add(r, v)
	}
}
