package judge

import (
	"cmp"
	"slices"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Results returns a result for each selected requirement of the revision, and the subjects that the watchers saw.
func (p *Plan) Results(cutShort bool) (results []reports.Result, seen []string) {
	// The first failure in the reply to a method is what blocks the scenarios that needed that reply.
	blockers := map[string]string{}
	for _, r := range slices.Backward(p.ledger.Requirements) {
		for _, f := range p.total.of(r).subjects {
			if f.Status == reports.Fail && f.method != "" && p.Wants(r) {
				blockers[f.method] = r.ID
			}
		}
	}
	results = []reports.Result{}
	for _, r := range p.ledger.Requirements {
		if r.Unchecked != "" || !p.Selects(r.ID) || !r.ExistsIn(p.Server.Revision) {
			continue
		}
		found, f := p.total.of(r), p.deciding(r, cutShort)
		if f.Status == reports.Skip {
			found = &findings{}
		}
		result := r.result(p.Server.Revision, found, f)
		if passed := p.store.names.list(&found.passed); len(passed) > 0 {
			result.Passed = passed
		}
		if f.Status == reports.Untested {
			result.BlockedBy = cmp.Or(f.BlockedBy, blockers[f.method])
		}
		results = append(results, result)
	}
	return results, p.store.names.list(&p.total.seen)
}

func (p *Plan) deciding(r *Requirement, cutShort bool) *finding {
	if reason := p.skipped[r]; reason != "" {
		return &finding{Verdict: Verdict{Status: reports.Skip, Message: reason}}
	}
	if f := p.total.of(r).deciding(); f != nil {
		return f
	}
	v := Verdict{Status: reports.Untested, Cause: reports.NotSeen, Message: cmp.Or(r.NotSeen, "The server sent nothing that this requirement applies to.")}
	needsCalls := r.CallsTools || (len(r.sources) > 0 && !slices.ContainsFunc(r.sources, func(s *Source) bool { return !s.CallsTools }))
	switch {
	case p.FromTrace && r.NeedsProbe():
		v.Cause, v.Message = reports.NeedsProbe, "It takes a probe, which mcp-conform run sends."
	case p.FromTrace:
		v.Message = "The trace has nothing that this requirement applies to."
	case p.Server.NeedsAuth:
		v.Cause, v.Message = reports.Unauthorized, "The server wants credentials."
	case needsCalls && !p.AllowsCalls:
		v.Cause, v.Message = reports.NotAllowed, "It takes a tool call: allow some with --call-tools read-only or --call NAME."
	case cutShort:
		v.Cause, v.Message = reports.CutShort, "The run was cut short."
	}
	return &finding{Verdict: v}
}

// ResultOf returns the result that one verdict gives a requirement.
func (r *Requirement) ResultOf(revision spec.Revision, v Verdict) reports.Result {
	var t Tally
	t.Add(r, v)
	return r.result(revision, t.of(r), t.of(r).deciding())
}

func (r *Requirement) result(revision spec.Revision, found *findings, f *finding) reports.Result {
	described := r.Describe(revision)
	result := reports.Result{
		ID: r.ID, Level: described.Level, Spec: described.Spec, Rule: r.Rule,
		Status: f.Status, Message: f.Message, Cause: f.Cause, Evidence: append([]reports.Evidence{}, f.evidence...),
		Examined: found.examined, Failures: found.failures,
	}
	if f.Status == reports.Fail {
		result.Fix, result.Calls = cmp.Or(f.Fix, r.Fix), f.calls
	}
	if slices.ContainsFunc(found.subjects, func(f *finding) bool { return f.Subject != "" }) {
		for i, about := range found.subjects {
			subject := reports.Subject{Name: about.Subject, Status: about.Status, Message: about.Message}
			if i < subjectsWithEvidence {
				subject.Evidence = about.evidence
			}
			result.Subjects = append(result.Subjects, subject)
		}
	}
	return result
}
