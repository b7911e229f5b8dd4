package reports

import (
	"cmp"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// A comment on GitHub holds 65,536 characters. Each part may fill the document up to its mark, in bytes.
const (
	markdownOverviewEnd = 24_000
	markdownFindingsEnd = 54_000
	markdownEnd         = 64_000
	markdownLineBytes   = 1200
	markdownBlockBytes  = 4000
)

var emoji = [outcomes]string{failed: "❌", broke: "💥", warned: "⚠️", noted: "ℹ️", excused: "☑️", passed: "✅"}

type markdownWriter struct{ strings.Builder }

// add appends paragraphs if they all fit before the end.
func (m *markdownWriter) add(end int, paragraphs ...string) bool {
	paragraphs = slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" })
	block := display.Defuse(strings.Join(append(paragraphs, ""), "\n\n"))
	if m.Len()+len(block) > end {
		return false
	}
	m.WriteString(block)
	return true
}

func prose(line string) string { return display.Prose(text.Clip(line, markdownLineBytes)) }

func fenced(lines string) string {
	if lines == "" {
		return ""
	}
	return display.Fenced(text.Clip(lines, markdownBlockBytes))
}

func renderMarkdown(d *digest) string {
	var m markdownWriter
	icon := cmp.Or(map[Verdict]string{VerdictPass: emoji[passed], VerdictFail: emoji[failed]}[d.Verdict], "❓")
	m.add(markdownOverviewEnd, "## "+icon+" MCP conformance: "+d.Headline(), prose(d.Explanation()))
	m.add(markdownOverviewEnd, fenced(strings.Join(d.Remarks(), "\n")))

	type finding struct {
		*entry
		alias string
	}
	var findings []finding
	var overviews markdownWriter
	var serversLeft, findingsLeft int
	for _, s := range d.Servers {
		if !overviews.add(markdownOverviewEnd-m.Len(), markdownOverview(s)...) {
			serversLeft++
		}
		for _, e := range s.between(failed, excused) {
			findings = append(findings, finding{e, s.Alias})
		}
	}
	slices.SortStableFunc(findings, func(a, b finding) int { return cmp.Compare(a.urgency(), b.urgency()) })
	findingsEnd, end := markdownFindingsEnd-overviews.Len(), markdownEnd-overviews.Len()
	for i, f := range findings {
		if u := f.urgency(); u >= shared && (i == 0 || findings[i-1].urgency() != u) {
			m.add(end, "### "+groupTitles[u])
		}
		name := strings.TrimPrefix(f.alias+": "+f.ID, ": ")
		// Once the full findings have used their room, the rest get a line each.
		if (m.Len() >= findingsEnd || !m.add(findingsEnd, markdownFinding(f.entry, name)...)) && !m.add(end, markdownTitle(f.entry, name)) {
			findingsLeft++
		}
	}
	m.WriteString(overviews.String())
	if serversLeft+findingsLeft > 0 {
		fmt.Fprintf(&m.Builder, "Left out for size: %s and %s. The JSON and HTML reports have everything.\n",
			display.Count(findingsLeft, "finding"), display.Count(serversLeft, "table"))
	}
	return strings.TrimSpace(m.String()) + "\n"
}

func markdownOverview(s *serverDigest) []string {
	rows, totals := [][]string{{"Passed / judged"}}, []string{"**All**"}
	for i, run := range s.Runs {
		rows[0], totals = append(rows[0], prose(string(run.Revision))), append(totals, s.ByRun[i].String())
	}
	for _, area := range s.Areas {
		row := []string{prose(area.Name)}
		for _, c := range area.ByRun {
			row = append(row, strings.TrimSpace(emoji[c.Worst()]+" "+c.Cell()))
		}
		rows = append(rows, row)
	}
	title := "Server " + display.Code(text.Clip(s.Title(), markdownLineBytes)) + " " + prose(s.About()) + "."
	var open []string
	for _, line := range s.Coverage() {
		open = append(open, "- **"+line.Label+"** "+prose(line.Text))
	}
	if s.NextStep != "" {
		open = append(open, "- **next** "+prose(s.NextStep))
	}
	paragraphs := []string{"### What was judged", title, display.MarkdownTable(append(rows, totals)), strings.Join(open, "\n")}
	if tools := s.toolTable(toolsShown, func(cell string) string { return display.Prose(text.Clip(cell, 300)) }); tools != nil {
		paragraphs = append(paragraphs, display.MarkdownTable(tools))
	}
	if subjects := s.Unexercised(); subjects != nil {
		items := []string{"Not fully tested:"}
		for _, subject := range subjects[:min(len(subjects), namesShown)] {
			items = append(items, "- "+prose(subject.line()))
		}
		if len(subjects) > namesShown {
			items = append(items, fmt.Sprintf("- and %d more", len(subjects)-namesShown))
		}
		paragraphs = append(paragraphs, strings.Join(items, "\n"))
	}
	return append(paragraphs, markdownUntested(s)...)
}

// markdownUntested names the untested requirements, as far as there is room.
func markdownUntested(s *serverDigest) []string {
	const idsShown = 60
	var items []string
	for kind, ids := range s.untested() {
		if ids = slices.Compact(slices.Sorted(slices.Values(ids))); len(ids) > 0 {
			items = append(items, "- Those "+gapWording[kind]+": "+display.Code(text.Clip(display.Some(ids, idsShown), 2*markdownLineBytes)))
		}
	}
	if items == nil {
		return nil
	}
	return []string{"<details><summary>The untested requirements</summary>", strings.Join(items, "\n"), "</details>"}
}

func markdownTitle(e *entry, name string) string {
	return fmt.Sprintf("%s %s %s (%s)", emoji[e.Outcome], e.Outcome.Label(), display.Code(text.Clip(name, markdownLineBytes)), prose(e.Scope()))
}

// markdownFinding shows what decides the verdict or is likely the author's own, and folds the rest away.
func markdownFinding(e *entry, name string) []string {
	var items []string
	for _, d := range slices.Concat([]detail{{"known", e.Excuse()}}, e.Extent(namesShown), e.Variations(namesShown), []detail{{"fix", e.Fix}}, e.Origin()) {
		if words, code, isCure := strings.Cut(d.Text, ": "); isCure && d.Label == "cure" {
			items = append(items, "- **cure** "+prose(words)+": "+display.Code(text.Clip(code, markdownLineBytes)))
		} else if d.Text != "" {
			items = append(items, "- **"+d.Label+"** "+prose(d.Text))
		}
	}
	body := copyEach(e.Messages(namesShown), func(message *string) { *message = prose(*message) })
	if !e.IsChange() {
		var exchange textWriter
		exchange.exchange(e.Evidence)
		body, items = append(body, fenced(exchange.unindented())), append(items, markdownSources(e)...)
	}
	if body = append(body, strings.Join(items, "\n")); e.urgency() <= own {
		return append([]string{"### " + markdownTitle(e, name)}, body...)
	}
	summary := fmt.Sprintf("<details><summary>%s %s <code>%s (%s)</code></summary>", emoji[e.Outcome], e.Outcome.Label(), html.EscapeString(name), html.EscapeString(e.Scope()))
	return slices.Concat([]string{summary}, body, []string{"</details>"})
}

func markdownSources(e *entry) (items []string) {
	if link := display.Link(e.Spec); link != "" {
		items = append(items, "- **"+e.SourceLabel()+"** <"+link+">")
	} else if e.Spec != "" {
		items = append(items, "- **"+e.SourceLabel()+"** "+prose(e.Spec))
	}
	if e.Rerun != "" {
		items = append(items, "- **rerun** "+display.Code(e.Rerun))
	}
	return items
}
