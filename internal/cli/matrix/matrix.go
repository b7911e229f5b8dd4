// Package matrix merges reports into a table of requirements by implementation.
package matrix

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

const nameBytes = 80

// Table keeps a few bytes for each requirement of each implementation, and nothing else of a report.
type Table struct {
	Revisions []spec.Revision // if any are given, the others are left out

	columns []*column
	rows    map[string]*row
}

// column is one server of one report.
type column struct {
	Name       string
	Source     string // the report's file
	Transport  string
	Revisions  []string
	Incomplete bool // its run did not come to an end
}

type row struct {
	ID, Rule, Spec string
	Level          spec.Level // the weightiest at which it failed, or else that it has
	levels         map[spec.Level]bool
	failedAt       spec.Level
	Cells          []cell
	Passed, Failed int
}

// state is a status, in order of precedence where revisions differ.
type state uint8

const (
	absent state = iota
	skipped
	untested
	passed
	broke
	failed
)

var states = map[reports.Status]state{reports.Skip: skipped, reports.Untested: untested, reports.Pass: passed, reports.Error: broke, reports.Fail: failed}

type cell struct {
	state      state
	failedIn   [3]uint8 // for each of spec.Levels, a bit for each of spec.Revisions
	passedAny  bool
	showsLevel bool // since the level differs among revisions
}

// Add gives each server of the report a column.
func (t *Table) Add(source string, report *reports.Report) {
	if t.rows == nil {
		t.rows = map[string]*row{}
	}
	source = text.Printable(source)
	incomplete := report.Verdict == reports.VerdictError || len(report.Problems) > 0
	if len(report.Runs) == 0 {
		t.columns = append(t.columns, &column{Name: source, Source: source, Incomplete: incomplete})
	}
	byAlias := map[string]int{}
	for _, run := range report.Runs {
		index, seen := byAlias[run.Server.Alias]
		if !seen {
			index, byAlias[run.Server.Alias] = len(t.columns), len(t.columns)
			name := cmp.Or(run.Server.Alias, strings.TrimSpace(run.Server.Name+" "+run.Server.Version))
			t.columns = append(t.columns, &column{Name: cmp.Or(short(name), source), Source: source, Transport: short(string(run.Transport)), Incomplete: incomplete})
		}
		if len(t.Revisions) > 0 && !slices.Contains(t.Revisions, run.Revision) {
			continue
		}
		t.columns[index].Revisions = append(t.columns[index].Revisions, short(string(run.Revision)))
		for i := range run.Results {
			t.record(index, run.Revision, &run.Results[i])
		}
	}
}

func short(s string) string { return text.Printable(text.Clip(s, nameBytes)) }

func (t *Table) record(index int, revision spec.Revision, result *reports.Result) {
	r := t.rows[result.ID]
	if r == nil {
		r = &row{ID: text.Printable(result.ID), Rule: text.Printable(result.Rule), Spec: result.Spec, Level: spec.Advice, levels: map[spec.Level]bool{}}
		t.rows[result.ID] = r
	}
	r.Level, r.levels[result.Level] = weightier(r.Level, result.Level), true
	r.widen(index + 1)
	c, s := &r.Cells[index], states[result.Status]
	c.state, c.passedAny = max(c.state, s), c.passedAny || s == passed
	if s != failed {
		return
	}
	r.failedAt = weightier(r.failedAt, result.Level)
	if bit, level := slices.Index(spec.Revisions(), revision), slices.Index(spec.Levels(), result.Level); bit >= 0 && level >= 0 {
		c.failedIn[level] |= 1 << bit
	}
}

func weightier(known, level spec.Level) spec.Level {
	if slices.Contains(spec.Levels(), level) && (known == "" || level.AtLeast(known)) {
		return level
	}
	return known
}

func (r *row) widen(width int) {
	r.Cells = append(r.Cells, make([]cell, max(0, width-len(r.Cells)))...)
}

// view is the finished table.
type view struct {
	Columns []column
	Groups  []group
	Summary string
}

type group struct {
	Title string
	Rows  []*row
}

func (t *Table) view() view {
	groups := []group{{Title: "Some pass, some fail"}, {Title: "Not judged on all"}, {Title: "The same on all"}, {Title: "Judged on none"}}
	rows := slices.Collect(maps.Values(t.rows))
	for _, r := range rows {
		r.widen(len(t.columns))
		r.Passed, r.Failed, r.Level = r.count(passed), r.count(failed), cmp.Or(r.failedAt, r.Level)
		for i := range r.Cells {
			r.Cells[i].showsLevel = len(r.levels) > 1
		}
	}
	slices.SortFunc(rows, func(a, b *row) int {
		return cmp.Or(cmp.Compare(min(b.Failed, 1), min(a.Failed, 1)),
			cmp.Compare(slices.Index(spec.Levels(), a.Level), slices.Index(spec.Levels(), b.Level)), cmp.Compare(a.ID, b.ID))
	})
	for _, r := range rows {
		g := &groups[2]
		switch judged := r.Passed + r.Failed; {
		case r.disputed():
			g = &groups[0]
		case judged == 0:
			g = &groups[3]
		case judged < len(r.Cells):
			g = &groups[1]
		}
		g.Rows = append(g.Rows, r)
	}
	summary := fmt.Sprintf("%s and %s. Passing on some and failing on others: %d.",
		display.Count(len(t.columns), "implementation"), display.Count(len(rows), "requirement"), len(groups[0].Rows))
	return view{t.distinctColumns(), slices.DeleteFunc(groups, func(g group) bool { return len(g.Rows) == 0 }), summary}
}

// disputed reports whether implementations that were judged fared differently, if only in some revisions.
func (r *row) disputed() bool {
	kinds := map[string]bool{}
	for _, c := range r.Cells {
		if c.state == passed || c.state == failed {
			kinds[c.status()] = true
		}
	}
	return len(kinds) > 1
}

func (r *row) count(s state) (n int) {
	for _, c := range r.Cells {
		if c.state == s {
			n++
		}
	}
	return n
}

// distinctColumns tells apart implementations of one name: by their file, and failing that by number.
func (t *Table) distinctColumns() []column {
	columns := make([]column, len(t.columns))
	for i, c := range t.columns {
		columns[i] = *c
	}
	for _, suffix := range []func(int) string{
		func(i int) string { return columns[i].Source },
		func(i int) string { return fmt.Sprint(i + 1) },
	} {
		uses := map[string]int{}
		for _, c := range columns {
			uses[c.Name]++
		}
		for i := range columns {
			if uses[columns[i].Name] > 1 {
				columns[i].Name += " (" + suffix(i) + ")"
			}
		}
	}
	return columns
}
