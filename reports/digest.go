package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/spec"
)

// digest is a report arranged for people, which every format but JSON renders. Its strings are printable.
type digest struct {
	*Report
	Servers []*serverDigest
	Total   counts
}

// serverDigest holds the runs of one server.
type serverDigest struct {
	Server
	Transport spec.Transport
	side      spec.Side // of a trace, or ""
	Runs      []*Run
	ByRun     []counts
	Areas     []*areaDigest
	Entries   []*entry // those that matter most come first
	NextStep  string   // or "", where none would help
	// isNarrowed is set where the user picked the requirements, as a rerun line does.
	isNarrowed bool
}

type areaDigest struct {
	Name  string
	Total counts
	ByRun []counts
}

func digestOf(report *Report) *digest {
	d := &digest{Report: report.printable()}
	byAlias := map[string]*serverDigest{}
	for i := range d.Runs {
		run := &d.Runs[i]
		s := byAlias[run.Server.Alias]
		if s == nil {
			s = &serverDigest{Server: run.Server, Transport: run.Transport, isNarrowed: len(d.Scope.Only) > 0, side: d.Side}
			byAlias[s.Alias], d.Servers = s, append(d.Servers, s)
		}
		if s.Name == "" {
			s.Name, s.Version = run.Server.Name, run.Server.Version
		}
		s.Runs = append(s.Runs, run)
	}
	for _, s := range d.Servers {
		s.count()
		s.Entries = entriesOf(s.Runs)
		s.NextStep = s.nextStep(d.Report)
	}
	for _, result := range d.Results() {
		d.Total[result.outcome()]++
	}
	return d
}

func (s *serverDigest) count() {
	s.ByRun = make([]counts, len(s.Runs))
	byName := map[string]*areaDigest{}
	for i, run := range s.Runs {
		for _, result := range run.Results {
			name, o := spec.Area(result.ID), result.outcome()
			area := byName[name]
			if area == nil {
				area = &areaDigest{Name: name, ByRun: make([]counts, len(s.Runs))}
				byName[name], s.Areas = area, append(s.Areas, area)
			}
			s.ByRun[i][o]++
			area.ByRun[i][o]++
			area.Total[o]++
		}
	}
	s.Areas = slices.DeleteFunc(s.Areas, func(a *areaDigest) bool { return a.Total.Worst() == skipped })
}

// Title names the server as it names itself, after the user's name for it.
func (s *serverDigest) Title() string {
	title := strings.TrimSpace(cmp.Or(s.Name, "unnamed "+string(cmp.Or(s.side, spec.ServerSide))) + " " + s.Version)
	if s.Alias != "" {
		return s.Alias + " (" + title + ")"
	}
	return title
}

// About says how the server was reached.
func (s *serverDigest) About() string {
	about := "over " + cmp.Or(map[spec.Transport]string{spec.HTTP: "Streamable HTTP", spec.SSE: "HTTP+SSE"}[s.Transport], string(s.Transport))
	if s.Transport == spec.HTTP && len(s.Runs) == 1 && s.Runs[0].Revision == spec.V20241105 {
		about += "; 2024-11-05 predates that transport, so most of its rules were not judged"
	}
	return about
}

// Findings are the entries that ask for attention.
func (s *serverDigest) Findings() []*entry { return s.between(failed, noted) }

func (s *serverDigest) having(urgencies ...urgency) []*entry {
	return slices.DeleteFunc(slices.Clone(s.Entries), func(e *entry) bool { return !slices.Contains(urgencies, e.urgency()) })
}

func (s *serverDigest) between(first, last outcome) []*entry {
	return slices.DeleteFunc(slices.Clone(s.Entries), func(e *entry) bool { return e.Outcome < first || e.Outcome > last })
}

// Obstacles say why the run is incomplete, or failed for more than its results.
// Where no problem explains what stayed untested, the first results that were held up do.
func (d *digest) Obstacles() []string {
	obstacles := slices.Concat(d.Problems, d.Reasons)
	told := map[Cause]bool{}
	for _, result := range d.Results() {
		if len(d.Problems) == 0 && result.Status == Untested && result.Gates && result.Cause.Inconclusive() && !told[result.Cause] {
			told[result.Cause], obstacles = true, append(obstacles, result.ID+": "+result.Message)
		}
	}
	return obstacles
}

// Remarks are all that a report for people says beside its results.
func (d *digest) Remarks() []string { return append(d.Obstacles(), d.Notices...) }

// unexplained is what a format that only lists results has to add, lest a run that did not pass look clean.
func (d *digest) unexplained() string {
	switch obstacles := d.Obstacles(); {
	case d.Verdict == VerdictPass:
		return ""
	case len(obstacles) > 0:
		return display.Defuse(strings.Join(obstacles, "\n"))
	case d.Verdict == VerdictFail && len(d.failing()) > 0:
		return ""
	}
	return d.Explanation()
}

// Headline is the verdict in a word or two.
func (d *digest) Headline() string {
	return cmp.Or(map[Verdict]string{VerdictPass: "PASS", VerdictFail: "FAIL"}[d.Verdict], "NO VERDICT")
}

// failing lists the requirements whose failure decides the verdict, each once.
func (d *digest) failing() []string { return d.ids((*Result).failsRun) }

func (d *digest) ids(wanted func(*Result) bool) []string {
	var ids []string
	for _, result := range d.Results() {
		if wanted(result) {
			ids = append(ids, result.ID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Explanation is the sentence that follows the headline.
func (d *digest) Explanation() string {
	switch ids := d.failing(); {
	case len(ids) > 0:
		return fmt.Sprintf("%s failed: %s.", display.Count(len(ids), "gating requirement"), display.Some(ids, 3))
	case d.Verdict == VerdictFail:
		return "The gate was not met."
	case d.Verdict != VerdictPass:
		return fmt.Sprintf("The %s could not be judged in full.", cmp.Or(d.Side, spec.ServerSide))
	}
	gating := "MUST requirement"
	for _, result := range d.Results() {
		if result.Gates && result.Level != spec.Must {
			gating = "gating requirement"
		}
	}
	if d.Total[excused] > 0 {
		return "No " + gating + " failed, apart from known failures."
	}
	return "No " + gating + " failed."
}

// Duration is how long the run took.
func (d *digest) Duration() time.Duration {
	took := time.Duration(d.DurationMS) * time.Millisecond
	if took >= time.Second {
		return took.Round(100 * time.Millisecond)
	}
	return took
}
