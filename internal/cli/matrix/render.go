package matrix

import (
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var (
	//go:embed page/matrix.html
	pageBody string
	//go:embed page/matrix.css
	pageStyle string
	//go:embed page/matrix.js
	pageScript string
)

// namesWidth is how many characters the names may take over a text table, before numbers stand for them.
const namesWidth = 70

var looks = [...]struct {
	word, symbol string
	tone         display.Tone
}{
	absent:   {"", "", display.Plain},
	skipped:  {"skip", "-", display.Quiet},
	untested: {"untested", "·", display.Quiet},
	passed:   {"pass", "✓", display.Good},
	broke:    {"error", "?", display.Caution},
	failed:   {"fail", "✗", display.Bad},
}

// Formats lists those that a table can be written in.
func Formats() []reports.Format {
	return []reports.Format{reports.Text, reports.Markdown, reports.HTML}
}

// Write renders the table in one of [Formats].
func (t *Table) Write(w io.Writer, format reports.Format, color bool) error {
	switch v := t.view(); format {
	case reports.HTML:
		return display.Page{Body: pageBody, Style: pageStyle, Script: pageScript}.Write(w, "MCP conformance matrix", v)
	case reports.Markdown:
		return display.Emit(w, v.markdown())
	default:
		return display.Emit(w, v.text(color))
	}
}

// Class is the cell's status.
func (c cell) Class() string { return looks[c.state].word }

// String is the status. Where the level differs among revisions, it gives that of each failure.
func (c cell) String() string {
	var failures []string
	for i, level := range spec.Levels() {
		if c.showsLevel && c.failedIn[i] != 0 {
			failures = append(failures, fmt.Sprintf("%s in %s", level, revisionsOf(c.failedIn[i])))
		}
	}
	if failures == nil {
		return c.status()
	}
	return "fail: " + strings.Join(failures, "; ")
}

// status names the revisions that failed if others passed.
func (c cell) status() string {
	failedIn := c.failedIn[0] | c.failedIn[1] | c.failedIn[2]
	if !c.passedAny || failedIn == 0 {
		return c.Class()
	}
	return "fail in " + revisionsOf(failedIn)
}

func revisionsOf(bits uint8) string {
	var revisions []spec.Revision
	for bit, revision := range spec.Revisions() {
		if bits&(1<<bit) != 0 {
			revisions = append(revisions, revision)
		}
	}
	return text.List(revisions, "and")
}

// About says what was judged.
func (c column) About() string {
	parts := slices.Concat([]string{c.Transport}, c.Revisions)
	if c.Incomplete {
		parts = append(parts, "incomplete")
	}
	return strings.TrimPrefix(strings.Join(parts, ", "), ", ")
}

func (v view) text(color bool) string {
	t := display.Terminal{Color: color}
	var legend [][]string
	var names, numbers []string
	for i, c := range v.Columns {
		names, numbers = append(names, c.Name), append(numbers, strconv.Itoa(i+1))
		legend = append(legend, []string{numbers[i], t.Paint(display.Strong, c.Name), t.Paint(display.Quiet, c.About())})
	}
	t.Table("", legend)
	narrow := len(strings.Join(names, "  ")) > namesWidth
	if narrow {
		names = numbers
	}
	var rows [][]string
	for _, g := range v.Groups {
		rows = append(rows, nil, append([]string{t.Paint(display.Strong, g.Title), ""}, names...))
		for _, r := range g.Rows {
			line := []string{r.ID, t.Paint(display.Quiet, string(r.Level))}
			for _, c := range r.Cells {
				shown := c.String()
				if narrow {
					shown = looks[c.state].symbol
				}
				line = append(line, t.Paint(looks[c.state].tone, shown))
			}
			rows = append(rows, line)
		}
	}
	t.Table("", rows)
	t.Gap()
	if narrow {
		t.Line(t.Paint(display.Quiet, "✓ pass  ✗ fail  · untested  - skip  ? error"))
	}
	t.Line(v.Summary)
	return t.String()
}

func (v view) markdown() string {
	legend, heading := [][]string{{"Implementation", "Judged on"}}, []string{"Requirement", "Level"}
	for _, c := range v.Columns {
		legend, heading = append(legend, []string{display.Code(c.Name), display.Prose(c.About())}), append(heading, display.Code(c.Name))
	}
	blocks := []string{"## MCP conformance matrix", v.Summary, display.MarkdownTable(legend)}
	for _, g := range v.Groups {
		rows := [][]string{heading}
		for _, r := range g.Rows {
			line := []string{display.Code(r.ID), string(r.Level)}
			if link := display.Link(r.Spec); link != "" {
				line[1] = fmt.Sprintf("[%s](%s)", r.Level, link)
			}
			for _, c := range r.Cells {
				line = append(line, map[state]string{passed: "✅ ", failed: "❌ "}[c.state]+c.String())
			}
			rows = append(rows, line)
		}
		blocks = append(blocks, "### "+g.Title, display.MarkdownTable(rows))
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

// Score is the implementations that pass among those judged.
func (r *row) Score() string { return fmt.Sprintf("%d/%d", r.Passed, r.Passed+r.Failed) }
