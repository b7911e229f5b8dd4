// Package diff tells what changed between two reports.
package diff

import (
	"cmp"
	"slices"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Kind is what a change means.
type Kind int

// The kinds of change.
const (
	Regression Kind = iota // it fails, and did not before
	Fix                    // it failed, and now passes
	Lost                   // it was judged, and no longer is
)

// Absent stands for the status of a result that a report does not have.
const Absent reports.Status = "absent"

// Change is a difference on one requirement, or on one of its subjects. One without an ID is about a whole revision.
type Change struct {
	Kind                Kind
	Server, ID, Subject string
	Level               spec.Level
	Was, Now            reports.Status
	Message             string // the new report's
	Revision            spec.Revision
}

// Diff is all that changed.
type Diff struct {
	Changes []Change
	// Incomplete says why the new report may hide regressions, and is empty if its run was complete.
	Incomplete []string
}

// Regressed reports whether a requirement of at least the level regressed.
func (d *Diff) Regressed(level spec.Level) bool {
	return slices.ContainsFunc(d.Changes, func(c Change) bool { return c.Kind == Regression && c.Level.AtLeast(level) })
}

type runKey struct {
	server   string
	revision spec.Revision
}

type resultKey struct {
	runKey
	id string
}

// judgement is a result with its run, which says what was examined.
type judgement struct {
	run *reports.Run
	*reports.Result
}

// Compare matches results by server, revision and id. A baseline's excuses play no part.
func Compare(before, after *reports.Report) *Diff {
	// Two reports of one server each are about the same one, whatever it is called.
	byAlias := hasSeveralServers(before) || hasSeveralServers(after)
	keyOf := func(run *reports.Run) runKey {
		if byAlias {
			return runKey{run.Server.Alias, run.Revision}
		}
		return runKey{revision: run.Revision}
	}
	d := &Diff{}
	if isIncomplete(after) {
		d.Incomplete = slices.Concat([]string{"The new report is of an incomplete run, so it may hide regressions."}, after.Problems, after.Reasons)
	}

	unmatched := map[resultKey]*judgement{}
	for run, result := range before.Results() {
		unmatched[resultKey{keyOf(run), result.ID}] = &judgement{run, result}
	}
	absent := &judgement{&reports.Run{}, &reports.Result{Status: Absent}}
	judgedAgain := map[runKey]bool{}
	for run, result := range after.Results() {
		key := resultKey{keyOf(run), result.ID}
		d.compare(key, cmp.Or(unmatched[key], absent), &judgement{run, result})
		delete(unmatched, key)
		judgedAgain[key.runKey] = true
	}
	dropped := map[runKey]bool{}
	for run, result := range before.Results() {
		switch key := (resultKey{keyOf(run), result.ID}); {
		case unmatched[key] == nil || !judged(result.Status):
		case judgedAgain[key.runKey]:
			d.compare(key, &judgement{run, result}, absent)
		case !dropped[key.runKey]:
			dropped[key.runKey] = true
			d.Changes = append(d.Changes, Change{Kind: Lost, Server: key.server, Revision: key.revision, Now: Absent})
		}
	}
	slices.SortStableFunc(d.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(slices.Index(spec.Levels(), a.Level), slices.Index(spec.Levels(), b.Level)))
	})
	return d
}

// isIncomplete looks past the verdict, in which a failure, old as it may be, wins over a disturbance.
func isIncomplete(report *reports.Report) bool {
	for _, result := range report.Results() {
		if result.Status == reports.Error || (result.Gates && result.Status == reports.Untested && result.Cause.Inconclusive()) {
			return true
		}
	}
	return report.Verdict == reports.VerdictError || len(report.Problems) > 0
}

func hasSeveralServers(report *reports.Report) bool {
	return slices.ContainsFunc(report.Runs, func(run reports.Run) bool { return run.Server.Alias != report.Runs[0].Server.Alias })
}

func judged(status reports.Status) bool { return status == reports.Pass || status == reports.Fail }

func (d *Diff) compare(key resultKey, before, after *judgement) {
	add := func(kind Kind, subject string, was, now reports.Status, message string) {
		d.Changes = append(d.Changes, Change{kind, key.server, key.id, subject, cmp.Or(after.Level, before.Level), was, now, message, key.revision})
	}
	if !judged(after.Status) {
		if judged(before.Status) {
			add(Lost, "", before.Status, after.Status, after.Message)
		}
		return
	}
	earlier, later := statusesOf(before), statusesOf(after)
	for _, subject := range later.subjects {
		switch was := earlier.of(subject.Name); {
		case subject.Status != later.of(subject.Name):
		case subject.Status == reports.Fail && was != reports.Fail:
			add(Regression, subject.Name, was, reports.Fail, subject.Message)
		case subject.Status == reports.Untested && judged(was) && !isUnreadList(subject):
			add(Lost, subject.Name, was, reports.Untested, subject.Message)
		}
	}
	for _, subject := range earlier.subjects {
		switch now := later.of(subject.Name); {
		case subject.Status != reports.Fail:
		case now == Absent:
			add(Lost, subject.Name, reports.Fail, Absent, "")
		case now == reports.Pass && !slices.ContainsFunc(later.subjects, isUnreadList):
			add(Fix, subject.Name, reports.Fail, reports.Pass, "")
		}
	}
}

// isUnreadList tells a subject that every watcher has. The loss shows in the requirements on that list.
func isUnreadList(subject reports.Subject) bool {
	return subject.Status == reports.Untested && spec.MethodNamed(subject.Name).IsFeatureList()
}

// statuses is how a result's subjects fared.
type statuses struct {
	*judgement
	subjects []reports.Subject
	named    map[string]reports.Status
	others   reports.Status
}

func statusesOf(result *judgement) statuses {
	s := statuses{judgement: result, subjects: result.Subjects, named: map[string]reports.Status{}, others: result.Status}
	if result.Status == reports.Fail {
		s.others = reports.Pass
		if !slices.ContainsFunc(s.subjects, func(subject reports.Subject) bool { return subject.Status == reports.Fail }) {
			s.subjects = append(slices.Clip(s.subjects), reports.Subject{Status: reports.Fail, Message: result.Message})
		}
	}
	for _, subject := range s.subjects {
		if s.named[subject.Name] != reports.Fail {
			s.named[subject.Name] = subject.Status
		}
	}
	return s
}

func (s statuses) of(subject string) reports.Status {
	if s.named[subject] == "" && s.others == reports.Pass && !s.run.Examined(s.Result, subject) {
		return Absent
	}
	return cmp.Or(s.named[subject], s.others)
}
