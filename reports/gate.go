package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/spec"
)

// revisionSpoken fails in place of a whole run, so excusing it leaves nothing that was judged.
const revisionSpoken = "lifecycle/revision-spoken"

// Gate says which results decide the verdict. The zero Gate is every must.
type Gate struct {
	Level spec.Level     // this level and those above it gate
	Also  spec.Selectors // and so do these requirements, whatever their level
	// Require fails the run where one of these requirements is skipped or untested.
	Require spec.Selectors
	// Baseline excuses known failures, and fails the run where it is out of date.
	Baseline *Baseline
}

// Scope says why something may be missing from a report.
type Scope struct {
	// IDs are all requirements that exist. If it is nil, no id counts as unknown.
	IDs        []string
	Only, Skip spec.Selectors
	// PartlySeen are the watched requirements, if Skip left out a scenario whose traffic might have failed them.
	PartlySeen []string
	// SomeRevisions and SomeServers are set where the user named those to judge.
	SomeRevisions, SomeServers bool
}

// Gates reports whether a failure of the requirement fails the run.
func (g Gate) Gates(id string, level spec.Level) bool {
	return level.AtLeast(cmp.Or(g.Level, spec.Must)) || g.Also.Match(id)
}

// Apply marks the results that gate and those that are known, and sets the verdict.
// A failure wins over a missing verdict. It may be applied again, such as to reports that were joined.
func (g Gate) Apply(report *Report) {
	uses := g.mark(report)
	doubts := g.doubts(report)
	complete := len(report.Problems)+len(doubts) == 0
	var objections []string
	for _, s := range uses {
		if objection := s.objection(complete); objection != "" {
			objections = append(objections, objection)
		}
	}
	objections = append(objections, g.unmet(report, complete)...)
	report.Reasons = append(objections, doubts...)

	report.Verdict = VerdictPass
	if !complete {
		report.Verdict = VerdictError
	}
	for _, result := range report.Results() {
		if result.Status == Fail && result.Gates && result.Known == nil {
			report.Verdict = VerdictFail
		}
	}
	if len(objections) > 0 {
		report.Verdict = VerdictFail
	}
}

func (g Gate) mark(report *Report) []*excuseUse {
	for _, result := range report.Results() {
		result.Gates = g.Gates(result.ID, result.Level)
	}
	return g.Baseline.excuse(report)
}

// byServer groups the runs of a report. A report without runs has one server, without any.
func byServer(report *Report) []*Report {
	servers := []*Report{{}}
	for _, run := range report.Runs {
		last := servers[len(servers)-1]
		if len(last.Runs) > 0 && last.Runs[0].Server.Alias != run.Server.Alias {
			last = &Report{}
			servers = append(servers, last)
		}
		last.Runs = append(last.Runs, run)
	}
	return servers
}

// aboutServer starts a sentence with the server's alias, if it has one.
func aboutServer(server *Report, format string, args ...any) string {
	sentence := fmt.Sprintf(format, args...)
	if len(server.Runs) > 0 && server.Runs[0].Server.Alias != "" {
		return server.Runs[0].Server.Alias + ": " + sentence
	}
	return sentence
}

// doubts say why there can be no verdict, where Problems do not. No baseline has a say in them.
func (g Gate) doubts(report *Report) []string {
	var doubts []string
	for _, server := range byServer(report) {
		var judged, broken int
		inconclusive := map[Cause]int{}
		for _, result := range server.Results() {
			switch result.Status {
			case Pass, Fail:
				if result.ID != revisionSpoken || result.Known == nil {
					judged++
				}
			case Error:
				broken++
			case Untested:
				if (result.Gates || g.Require.Match(result.ID)) && result.Cause.Inconclusive() {
					inconclusive[result.Cause]++
				}
			case Skip:
			}
		}
		if broken > 0 {
			doubts = append(doubts, aboutServer(server, "mcp-conform itself failed on %d of the requirements.", broken))
		}
		if len(report.Problems) > 0 {
			continue
		}
		for _, cause := range []Cause{Throttled, Unresponsive, Unauthorized, OverLimit, CutShort} {
			if n := inconclusive[cause]; n > 0 {
				doubts = append(doubts, aboutServer(server, "%d of the gating requirements could not be tested (%s).", n, cause))
			}
		}
		if judged == 0 && len(inconclusive) == 0 {
			doubts = append(doubts, aboutServer(server, "Nothing was judged: no selected requirement was exercised on this server.%s", whyNotJudged(server)))
		}
	}
	return doubts
}

// whyNotJudged quotes the first result that a disturbance held up, or else the first that was not judged.
func whyNotJudged(server *Report) (why string) {
	for _, result := range server.Results() {
		quoted := fmt.Sprintf(" %s: %s", result.ID, result.Message)
		if result.Cause.Inconclusive() {
			return quoted
		}
		if why == "" && (result.Status == Skip || result.Status == Untested) {
			why = quoted
		}
	}
	return why
}

// unmet says what Require misses. What a disturbance left untested is a doubt instead.
func (g Gate) unmet(report *Report, complete bool) []string {
	var unmet []string
	for _, server := range byServer(report) {
		type lack struct{ state, why string }
		var lacks []lack
		lacking := map[lack][]string{}
		var present []string
		for _, result := range server.Results() {
			present = append(present, result.ID)
			state := map[Status]string{Skip: "skipped", Untested: "untested"}[result.Status]
			disturbed := result.Cause.Inconclusive() || (result.Status == Untested && len(report.Problems) > 0)
			if state == "" || disturbed || !g.Require.Match(result.ID) {
				continue
			}
			l := lack{state, result.Message}
			if lacking[l] == nil {
				lacks = append(lacks, l)
			}
			if !slices.Contains(lacking[l], result.ID) {
				lacking[l] = append(lacking[l], result.ID)
			}
		}
		for _, l := range lacks {
			unmet = append(unmet, aboutServer(server, "Required, but %s: %s. %s", l.state, display.Some(lacking[l], 5), l.why))
		}
		for _, selector := range g.Require.Unmatched(present) {
			if complete {
				unmet = append(unmet, aboutServer(server, "Required, but without a result in any revision that was judged: %s.", selector))
			}
		}
	}
	return unmet
}
