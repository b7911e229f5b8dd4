package harness

import (
	"cmp"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/reports"
)

// run judges a server by one revision.
type run struct {
	engine    *engine
	ledger    *Ledger
	greeting  *greeting
	server    *Server
	tools     toolIndex
	skipped   map[*Check]string // why a check does not apply
	watching  []*Check
	reviewing []*Check
	listings  sync.Map
	longLists sync.Map // the limit that a list passed, by method
	// unreadLists holds what came in place of a declared list, by method.
	unreadLists sync.Map
	pool        findingPool
	tally       tally
}

func (e *engine) newRuns(plan []*greeting) []*run {
	runs := make([]*run, len(plan))
	for i, g := range plan {
		runs[i] = &run{engine: e, ledger: e.ledger, greeting: g, server: g.server, skipped: map[*Check]string{}}
	}
	return runs
}

func (r *run) judge() reports.Run {
	e, g := r.engine, r.greeting
	r.pool.room = max(e.options.MaxMessageSize, DefaultMaxMessageSize) / 5 * 3
	for _, check := range e.ledger.checks {
		r.skipped[check] = e.ledger.skipReason(check, g.server)
	}
	if !slices.Contains(e.options.Revisions, g.server.Revision) {
		r.skipped[RevisionSpoken] = "--revision does not name this revision."
	} else if !g.server.Locked {
		r.tally.add(RevisionSpoken, verdict{status: reports.Pass})
	}
	r.watching = slices.DeleteFunc(slices.Clone(e.ledger.checks), func(c *Check) bool { return c.Watch == nil || !r.wants(c) || g.server.Locked })
	r.reviewing = slices.DeleteFunc(slices.Clone(e.ledger.checks), func(c *Check) bool { return c.ReviewCalls == nil || !r.judges(c) })
	r.replay(g)

	s := &schedule{run: r, dead: g.obstacle, attempts: map[*Check]*attempt{}}
	for _, check := range e.ledger.checks {
		if check.Run != nil && r.plays(check) {
			s.scenarios = append(s.scenarios, check)
		}
	}
	s.playAll()
	r.vetNamedCalls()
	for _, scenario := range s.scenarios {
		a := s.attempts[scenario]
		if r.tally.merge(&a.tally); a.problem != "" && r.wants(scenario) {
			e.problem(a.problem)
		}
	}
	r.noteLostTraffic(s)
	r.noteUnreadLists()
	return reports.Run{
		Revision: g.server.Revision, Transport: g.server.Transport, Server: g.identity(), Connections: s.launched,
		Results: r.results(), Seen: r.pool.names.list(&r.tally.seen),
	}
}

// judges reports whether the check applies, and the user wants its result.
func (r *run) judges(check *Check) bool {
	return r.skipped[check] == "" && r.engine.options.selects(check)
}

// wants reports whether the check's code is needed for a result.
func (r *run) wants(check *Check) bool {
	return r.skipped[check] == "" && (r.judges(check) || slices.ContainsFunc(check.Judges, r.judges))
}

// plays reports whether a scenario runs: for its own results, or to give the watchers traffic.
func (r *run) plays(scenario *Check) bool {
	options := r.engine.options
	switch {
	case scenario.CallsTools && !options.Calls.AllowsAny(), r.server.Locked && !scenario.Anonymous:
		return false
	case r.wants(scenario):
		return true
	}
	return (len(r.watching) > 0 || (len(r.reviewing) > 0 && scenario.NamesTools)) && r.skipped[scenario] == "" && !options.Skip.Match(scenario.ID)
}

func (r *run) newAttempt(scenario *Check) *attempt {
	return &attempt{engine: r.engine, run: r, server: r.server, scenario: scenario, tally: tally{pool: &r.pool}, listed: map[string]bool{}}
}

// replay shows the watchers the connection of discovery, which came before it was known what to watch for.
func (r *run) replay(g *greeting) {
	a := r.newAttempt(nil)
	s := &session{engine: r.engine, attempt: a}
	s.watchers = r.newWatchers(s)
	for _, event := range g.events {
		s.watch(event)
	}
	r.tally.merge(&a.tally)
}

func (r *run) results() []reports.Result {
	// The first failure in the reply to a method is what blocks the scenarios that needed that reply.
	blockers := map[string]string{}
	for _, check := range slices.Backward(r.ledger.checks) {
		for _, f := range r.tally.scoreOf(check).subjects {
			if f.status == reports.Fail && f.method != "" && r.judges(check) {
				blockers[f.method] = check.ID
			}
		}
	}
	results := []reports.Result{}
	for _, check := range r.ledger.checks {
		if check.Unchecked != "" || !r.engine.options.selects(check) || !r.ledger.inRevision(check, r.server.Revision) {
			continue
		}
		s, f := r.tally.scoreOf(check), r.outcome(check)
		if f.status == reports.Skip {
			s = &score{}
		}
		result := r.ledger.result(check, r.server, s, f)
		if passed := r.pool.names.list(&s.passed); len(passed) > 0 {
			result.Passed = passed
		}
		if f.status == reports.Untested {
			result.BlockedBy = cmp.Or(f.blockedBy, blockers[f.method])
		}
		results = append(results, result)
	}
	return results
}

func (r *run) outcome(check *Check) *finding {
	if reason := r.skipped[check]; reason != "" {
		return &finding{verdict: verdict{status: reports.Skip, message: reason}}
	}
	if f := r.tally.scoreOf(check).outcome(); f != nil {
		return f
	}
	v := verdict{status: reports.Untested, cause: reports.NotSeen, message: "Nothing that it binds came by."}
	sources := r.ledger.sources(check)
	callsTools := check.CallsTools || (len(sources) > 0 && !slices.ContainsFunc(sources, func(c *Check) bool { return !c.CallsTools }))
	switch {
	case r.server.Locked:
		v.cause, v.message = reports.Unauthorized, "The server wants credentials."
	case callsTools && !r.engine.options.Calls.AllowsAny():
		v.cause, v.message = reports.NotAllowed, "It takes a tool call: allow some with --call-tools read-only or --call NAME."
	case r.engine.ctx.Err() != nil:
		v.cause, v.message = reports.CutShort, "The run was cut short."
	}
	return &finding{verdict: v}
}

func (l *Ledger) result(check *Check, server *Server, s *score, f *finding) reports.Result {
	requirement := l.requirement(check, server.Revision)
	result := reports.Result{
		ID: check.ID, Level: requirement.Level, Spec: requirement.Spec, Rule: check.Rule,
		Status: f.status, Message: f.message, Cause: f.cause, Evidence: append([]reports.Evidence{}, f.evidence...),
		Examined: s.examined, Failures: s.failures,
	}
	if f.status == reports.Fail {
		result.Fix = cmp.Or(f.fix, check.Fix)
	}
	if slices.ContainsFunc(s.subjects, func(f *finding) bool { return f.subject != "" }) {
		for i, about := range s.subjects {
			subject := reports.Subject{Name: about.subject, Status: about.status, Message: about.message}
			if i < subjectsWithEvidence {
				subject.Evidence = about.evidence
			}
			result.Subjects = append(result.Subjects, subject)
		}
	}
	return result
}
