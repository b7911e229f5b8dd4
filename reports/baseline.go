package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/spec"
)

// Baseline is a list of known failures. It is not changed by use.
type Baseline struct {
	path    string
	source  []byte
	excuses []excuse
}

// Items lists the tools, prompts and resources that the entries name, with or without a method. A nil baseline has none.
func (b *Baseline) Items() (items []string) {
	if b == nil {
		return nil
	}
	for _, e := range b.excuses {
		if method, item, _ := strings.Cut(e.subject, " "); spec.MethodNamed(method).ItemParam != "" {
			items = append(items, item)
		} else if e.subject != "" {
			items = append(items, e.subject)
		}
	}
	return items
}

// excuse is an entry of a baseline, for one of the revisions that it names. Empty limits match anything.
type excuse struct {
	Known
	entry      int    // its index in the file
	place      string // the file and the line
	id, server string
	revision   spec.Revision
	transport  spec.Transport
	// An excuse without a subject covers all. The empty subject is that of failures which concern nothing in particular.
	subject    string
	hasSubject bool
	// isNew is set where the entry came into the file during the run.
	isNew bool
}

func (e *excuse) applies(run *Run) bool {
	return (e.server == "" || e.server == run.Server.Alias) &&
		(e.revision == "" || e.revision == run.Revision) &&
		(e.transport == "" || e.transport == run.Transport)
}

func (e *excuse) String() string {
	var limits []string
	if e.subject != "" {
		limits = append(limits, fmt.Sprintf("%q", e.subject))
	}
	for _, limit := range []string{e.server, string(e.revision), string(e.transport)} {
		if limit != "" {
			limits = append(limits, limit)
		}
	}
	if limits == nil {
		return e.id
	}
	return e.id + " (" + strings.Join(limits, ", ") + ")"
}

// excuseUse is how an excuse fared in a report.
type excuseUse struct {
	*excuse
	unknown, expired bool
	met              bool // the report has a result that it applies to
	failing          bool
	passing          bool // somewhere, its failure would have shown and did not
	untested         bool // somewhere, its failure may have stayed hidden
}

// obsolete reports whether the excuse is shown not to be needed.
func (s *excuseUse) obsolete() bool { return s.passing && !s.failing && !s.untested && !s.isNew }

// objection says why the excuse fails the run, or returns "". Only a complete run shows that a failure is gone.
func (s *excuseUse) objection(complete bool) string {
	switch {
	case s.unknown:
		return fmt.Sprintf("%s: no requirement has the id %q. If it is a scenario's, give its --scenario. Otherwise correct the entry, or remove it.", s.place, s.id)
	case s.obsolete() && complete:
		return fmt.Sprintf("%s: %s no longer fails. Remove the entry, or run with --update-baseline.", s.place, s.excuse)
	case s.expired && s.met:
		return fmt.Sprintf("%s: the entry for %s expired after %s. Fix the failure, or set a later date.", s.place, s.excuse, s.Expires)
	}
	return ""
}

// excuse marks the known failures of a report, and returns the use of each excuse. A nil baseline has none.
func (b *Baseline) excuse(report *Report) []*excuseUse {
	scope := report.Scope
	var uses []*excuseUse
	byID := map[string][]*excuseUse{}
	if b != nil {
		isShared, isNarrowed := b.namesOtherTransport(report), scope.SomeRevisions && !judgesNewest(report)
		today := report.StartedAt.UTC().Format(time.DateOnly)
		for i := range b.excuses {
			e := &b.excuses[i]
			s := &excuseUse{excuse: e, expired: e.Expires != "" && e.Expires < today}
			s.unknown = scope.IDs != nil && !slices.Contains(scope.IDs, e.id) && spec.Selects(scope.Only, scope.Skip, e.id)
			// An entry without a limit also stands for what other jobs judge.
			s.untested = (e.transport == "" && isShared) || (e.server == "" && scope.SomeServers) || (e.revision == "" && isNarrowed)
			uses, byID[e.id] = append(uses, s), append(byID[e.id], s)
		}
	}
	for run, result := range report.Results() {
		excuseResult(run, result, slices.DeleteFunc(slices.Clone(byID[result.ID]), func(s *excuseUse) bool { return !s.applies(run) }), scope)
	}
	return uses
}

// namesOtherTransport reports whether the file is shared with a job on a transport that the report lacks.
func (b *Baseline) namesOtherTransport(report *Report) bool {
	return slices.ContainsFunc(b.excuses, func(e excuse) bool {
		return e.transport != "" && !slices.ContainsFunc(report.Runs, func(run Run) bool { return run.Transport == e.transport })
	})
}

// judgesNewest reports whether a report has what a default run judges: each server's newest revision of each era.
func judgesNewest(report *Report) bool {
	return !slices.ContainsFunc(report.Runs, func(run Run) bool {
		return slices.ContainsFunc(run.Server.Revisions, func(spoken spec.Revision) bool {
			return !slices.ContainsFunc(report.Runs, func(other Run) bool {
				return other.Server.Alias == run.Server.Alias && other.Revision >= spoken && other.Revision.IsStateless() == spoken.IsStateless()
			})
		})
	})
}

// failures returns what failed in a result. One that names no subject has failed in the empty one.
func (r *Result) failures() []*Subject {
	var failures []*Subject
	for i := range r.Subjects {
		if r.Subjects[i].Status == Fail {
			failures = append(failures, &r.Subjects[i])
		}
	}
	if r.Status == Fail && failures == nil {
		return []*Subject{{Status: Fail, Message: r.Message}}
	}
	return failures
}

func excuseResult(run *Run, result *Result, uses []*excuseUse, scope Scope) {
	failing, untested := map[string][]*Subject{}, map[string]bool{}
	failures := result.failures()
	for _, failure := range failures {
		// An entry has a name with a secret as it is, or as an update has written it.
		failure.Known, failing[failure.Name] = nil, append(failing[failure.Name], failure)
		if failure.unmasked != "" {
			failing[failure.unmasked] = append(failing[failure.unmasked], failure)
		}
	}
	listUnread := false // which may hide any subject
	for _, subject := range result.Subjects {
		if subject.Status == Untested {
			untested[subject.Name], listUnread = true, listUnread || spec.MethodNamed(subject.Name).IsFeatureList()
		}
	}

	var whole *Known
	for _, s := range uses {
		s.met = true
		switch known := s.Known; {
		case !s.hasSubject && len(failures) > 0:
			if s.failing = true; !s.expired {
				whole = &known
			}
		case failing[s.subject] != nil:
			s.failing = true
			for _, failure := range failing[s.subject] {
				if !s.expired {
					failure.Known = &known
				}
			}
		case result.Status == Skip:
		case result.Status == Untested, result.Status == Error, untested[cmp.Or(run.masked[s.subject], s.subject)], listUnread, !s.hasSubject && len(untested) > 0,
			slices.Contains(scope.PartlySeen, s.id), !run.Examined(result, s.subject):
			s.untested = true
		default:
			s.passing = true
		}
	}

	result.Known = nil
	for _, failure := range failures {
		if failure.Known == nil {
			failure.Known = whole
		}
	}
	if result.Status == Fail && !slices.ContainsFunc(failures, func(failure *Subject) bool { return failure.Known == nil }) {
		result.Known = failures[0].Known
	}
}
