package cases

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Run is a finished run of a plan.
type Run struct {
	Report  *reports.Report
	results map[Case]*reports.Result
	// unplanned holds the failures that no case stands for, such as a revision that is not spoken.
	unplanned []string
}

// State is how a test case ends.
type State int

// The states.
const (
	Passed State = iota
	Failed
	Skipped
)

func newRun(plan *Plan, report *reports.Report) *Run {
	r := &Run{Report: report, results: map[Case]*reports.Result{}}
	for run, result := range report.Results() {
		c := Case{run.Revision, result.ID, result.Level}
		r.results[c] = result
		if state, message := r.Outcome(c); state == Failed && !slices.Contains(plan.Cases, c) {
			r.unplanned = append(r.unplanned, message)
		}
	}
	return r
}

// Has reports whether the report has a result for the case.
func (r *Run) Has(c Case) bool { return r.results[c] != nil }

// Outcome says how a case ends, and why. Only what was seen to hold passes, and only what gates fails.
func (r *Run) Outcome(c Case) (State, string) {
	state, message := r.outcome(c)
	return state, display.Defuse(message)
}

func (r *Run) outcome(c Case) (State, string) {
	switch result := r.results[c]; {
	case result == nil:
		return Skipped, fmt.Sprintf("%s was not judged. The default is the newest revision of each era that the server speaks.", c.Revision)
	case result.Status == reports.Pass:
		return Passed, result.Message
	case result.Status == reports.Error, result.Status == reports.Fail && result.Gates && result.Known == nil:
		return Failed, describe(result)
	case result.Status == reports.Fail && result.Known != nil:
		return Skipped, fmt.Sprintf("Fails, as the baseline knows (%s): %s", result.Known.Reason, describe(result))
	case result.Status == reports.Fail:
		return Skipped, fmt.Sprintf("Fails, but %s does not gate: %s", result.Level, describe(result))
	case result.Status == reports.Untested:
		return Skipped, "Untested: " + result.Message
	default:
		return Skipped, result.Message
	}
}

// Trouble says why the run must not pass, beyond the failures of its cases, or returns "".
// selected holds the cases that the test runner's filters left.
func (r *Run) Trouble(selected []Case) string {
	trouble := r.unplanned
	if r.Report.Verdict != reports.VerdictPass {
		trouble = slices.Concat(trouble, r.Report.Problems, r.Report.Reasons)
	}
	isJudged := func(c Case) bool {
		return r.Has(c) && (r.results[c].Status == reports.Pass || r.results[c].Status == reports.Fail)
	}
	if len(trouble) == 0 && !slices.ContainsFunc(selected, isJudged) {
		return "No verdict: none of the selected requirements was exercised on this server."
	}
	said := display.Defuse(strings.Join(trouble, "\n"))
	if r.Report.Verdict == reports.VerdictError {
		return "No verdict: " + said
	}
	return said
}

var arrows = map[reports.Direction]string{reports.Sent: "→", reports.Received: "←", reports.Observed: "·"}

// subjectsShown bounds the failing tools, resources or methods that a message names.
const subjectsShown = 10

func describe(result *reports.Result) string {
	lines := []string{result.Message}
	for _, e := range result.Evidence {
		lines = append(lines, arrows[e.Direction]+" "+strings.TrimSpace(e.HTTP+" "+e.Text))
	}
	subjects := slices.DeleteFunc(slices.Clone(result.Subjects), func(s reports.Subject) bool { return s.Status != reports.Fail || s.Name == "" })
	for _, s := range subjects[:min(len(subjects), subjectsShown)] {
		lines = append(lines, "about  "+s.Name+": "+s.Message)
	}
	if len(subjects) > subjectsShown {
		lines = append(lines, fmt.Sprintf("       and %d more", len(subjects)-subjectsShown))
	}
	for _, detail := range [][2]string{{"rule", result.Rule}, {"fix", result.Fix}, {"spec", result.Spec}} {
		if detail[1] != "" {
			lines = append(lines, fmt.Sprintf("%-6s %s", detail[0], detail[1]))
		}
	}
	for _, sdk := range result.AlsoIn {
		if lines = append(lines, "sdk    Also in a bare "+sdk.Name+" server."); sdk.Cure != "" {
			lines = append(lines, "cure   With "+sdk.Name+", "+sdk.Cure)
		}
	}
	return strings.Join(lines, "\n")
}
