package reports

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

const (
	indent     = "      "
	namesShown = 5
)

// textWriter lays out the text report, and the findings that other formats quote.
type textWriter struct {
	display.Terminal
	verbose bool
}

func renderText(d *digest, style Style) string {
	t := &textWriter{Terminal: display.Terminal{Color: style.Color}, verbose: style.Verbose}
	for _, s := range d.Servers {
		if len(d.Servers) > 1 {
			t.Gap()
			t.Line(t.Paint(display.Strong, "── "+s.Title()+" ──"))
		}
		t.entries(s)
		t.Gap()
		if style.Table || len(s.Runs) > 2 {
			t.areasByRevision(s)
		} else if t.verbose || s.isNarrowed {
			t.areas(s)
		}
		t.Gap()
		t.Table("  ", s.toolTable(max(t.limit(), toolsShown), strings.TrimSpace))
		t.unexercised(s)
	}
	t.summary(d)
	return t.String()
}

// limit is how many things a list may name.
func (t *textWriter) limit() int {
	if t.verbose {
		return math.MaxInt
	}
	return namesShown
}

func (t *textWriter) entries(s *serverDigest) {
	inFull, inBrief := s.having(decisive, own), s.having(shared)
	if t.verbose || s.isNarrowed {
		inFull, inBrief = s.Findings(), nil
	}
	first := map[string]*entry{} // by message
	for _, e := range inFull {
		t.Gap()
		t.heading(e)
		// A crash fails both its own requirement and --require-tools.
		if same := first[e.Message]; same != nil && !t.verbose && e.repeats(same) {
			t.Line(indent, "The same finding as ", same.ID, ".")
			continue
		}
		first[e.Message] = e
		t.finding(e)
	}
	t.Gap()
	t.briefly(inBrief)
	t.Gap()
	for _, e := range s.having(known) {
		if t.heading(e, "  ", e.Excuse()); t.verbose {
			t.finding(e)
		} else {
			t.details(e.cures())
		}
	}
	if !t.verbose {
		return
	}
	t.Gap()
	for _, e := range s.between(passed, skipped) {
		t.heading(e)
		if e.Message != "" {
			t.Line(indent, t.Paint(display.Quiet, e.Message))
		}
		if e.BlockedBy != "" {
			t.detail("needs", e.BlockedBy)
		}
	}
}

// errorText is the server's own words after an error's code. In one line they would crowd out what was expected.
var errorText = regexp.MustCompile(`(error -?\d+) \("(?:[^"\\]|\\.)*?(?:"|\\?…)\)`)

// briefly gives a line to each requirement that an SDK fails too.
func (t *textWriter) briefly(entries []*entry) {
	const messageBytes = 110
	var rows [][]string
	var servers, told []string
	for _, e := range entries {
		if !slices.Contains(servers, e.bare()) {
			servers = append(servers, e.bare())
		}
		if slices.Contains(told, e.ID) {
			continue
		}
		var more string
		if len(e.Failed) > 1 {
			more = fmt.Sprintf(" (and %d more)", len(e.Failed)-1)
		}
		if len(e.cures()) > 0 {
			more += " (-v shows a cure)"
		}
		told, rows = append(told, e.ID), append(rows, []string{
			t.Paint(wording[e.Outcome].tone, e.Outcome.Label()), e.ID, t.Paint(display.Quiet, text.Clip(errorText.ReplaceAllString(e.Message, "$1"), messageBytes)+more),
		})
	}
	if len(rows) > 0 {
		t.Line("Also in ", text.List(servers, "or"), ", so likely not your code (-v shows these in full):")
		t.Table("", rows)
	}
}

func (t *textWriter) heading(e *entry, more ...string) {
	idTone := display.Plain
	if e.Outcome < excused {
		idTone = display.Strong
	}
	label := t.Paint(wording[e.Outcome].tone, e.Outcome.Label())
	t.Line(label, "  ", t.Paint(idTone, e.ID), "  ", t.Paint(display.Quiet, "("+e.Scope()+")"+strings.Join(more, "")))
}

// areas folds the results into a line for each area.
func (t *textWriter) areas(s *serverDigest) {
	var rows [][]string
	var idle []string
	for _, area := range s.Areas {
		shown := area.Total
		shown[skipped] = 0
		if shown.Worst() < untested {
			rows = append(rows, []string{t.symbol(shown.Worst()) + " " + area.Name, shown.String()})
		} else {
			idle = append(idle, area.Name)
		}
	}
	t.Table("  ", rows)
	if len(rows) > 0 && len(idle) > 0 {
		t.Line("  ", t.symbol(untested), " ", t.Paint(display.Quiet, "untested: "+strings.Join(idle, ", ")))
	}
}

func (t *textWriter) areasByRevision(s *serverDigest) {
	if len(s.Areas) == 0 {
		return
	}
	rows := [][]string{{t.Paint(display.Quiet, "passed/judged")}}
	for _, run := range s.Runs {
		rows[0] = append(rows[0], t.Paint(display.Strong, string(run.Revision)))
	}
	for _, area := range s.Areas {
		row := []string{area.Name}
		for _, c := range area.ByRun {
			row = append(row, t.symbol(c.Worst())+" "+c.Cell())
		}
		rows = append(rows, row)
	}
	t.Table("  ", rows)
}

func (t *textWriter) symbol(o outcome) string { return t.Paint(wording[o].tone, o.Symbol()) }

// unexercised names the subjects that a requirement could not be tested on.
func (t *textWriter) unexercised(s *serverDigest) {
	t.Gap()
	subjects := s.Unexercised()
	for i, subject := range subjects {
		if i == 0 {
			t.Line(t.Paint(display.Quiet, "Not fully tested:"))
		}
		if i == t.limit() {
			t.Line("  ", t.Paint(display.Quiet, fmt.Sprintf("and %d more, which -v lists", len(subjects)-i)))
			break
		}
		t.Line("  ", t.Paint(display.Quiet, subject.line()))
	}
}

func (t *textWriter) summary(d *digest) {
	t.Gap()
	for _, s := range d.Servers {
		t.Line(t.Paint(display.Strong, s.Title()), " ", s.About())
		for i, run := range s.Runs {
			t.Line("  ", string(run.Revision), "  ", s.ByRun[i].String())
		}
		for _, line := range s.Coverage() {
			t.Line("  ", t.Paint(display.Quiet, fmt.Sprintf("%-10s  %s", line.Label, line.Text)))
		}
		if s.NextStep != "" {
			t.Line("  ", t.Paint(display.Info, fmt.Sprintf("%-10s", "next")), "  ", s.NextStep)
		}
	}
	t.Gap()
	for _, obstacle := range d.Remarks() {
		tone := display.Caution
		for line := range strings.SplitSeq(obstacle, "\n") {
			t.Line(t.Paint(tone, line))
			tone = display.Plain
		}
	}
	t.Gap()
	tone := display.Bad
	if d.Verdict == VerdictPass {
		tone = display.Good
	}
	t.Line(t.Paint(tone, d.Headline()), "  ", d.Explanation(), " ", t.Paint(display.Quiet, "("+d.Duration().String()+")"))
}
