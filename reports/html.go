package reports

import (
	_ "embed"
	"io"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/spec"
)

var (
	//go:embed html/report.html
	htmlBody string
	//go:embed html/report.css
	htmlStyle string
	//go:embed html/report.js
	htmlScript string
)

// htmlPage is the digest with what the filters offer.
type htmlPage struct {
	*digest
	Chips     []htmlChip
	Areas     []string
	Revisions []spec.Revision
}

type htmlChip struct {
	Outcome outcome
	Text    string
}

func writeHTML(w io.Writer, d *digest) error {
	page := htmlPage{digest: d}
	for o := range outcomes {
		if d.Total[o] > 0 {
			page.Chips = append(page.Chips, htmlChip{o, d.Total.phrase(o)})
		}
	}
	for run, result := range d.Results() {
		page.Areas, page.Revisions = append(page.Areas, spec.Area(result.ID)), append(page.Revisions, run.Revision)
	}
	slices.Sort(page.Areas)
	slices.Sort(page.Revisions)
	page.Areas, page.Revisions = slices.Compact(page.Areas), slices.Compact(page.Revisions)

	title := d.Headline() + " · MCP conformance"
	if len(d.Servers) == 1 {
		title += " of " + d.Servers[0].Title()
	}
	return display.Page{Body: htmlBody, Style: htmlStyle, Script: htmlScript}.Write(w, title, page)
}

// Class names the outcome in the page's style and filters.
func (o outcome) Class() string { return strings.ToLower(o.Label()) }

// Area is what the page filters the entry by.
func (e *entry) Area() string { return spec.Area(e.ID) }

// IsFinding reports whether the entry asks for attention.
func (e *entry) IsFinding() bool { return e.Outcome <= noted }

// IsOpen reports whether the page shows the entry in full at first.
func (e *entry) IsOpen() bool { return e.urgency() <= own }

// htmlGroup is the entries of one urgency. Those that are shown in full need no title.
type htmlGroup struct {
	Title   string
	Entries []*entry
}

// Groups returns those that have entries.
func (s *serverDigest) Groups() (groups []htmlGroup) {
	for u := range unremarkable + 1 {
		if entries := s.having(u); len(entries) > 0 {
			groups = append(groups, htmlGroup{groupTitles[u], entries})
		}
	}
	return groups
}

// htmlStep is one arrow of a sequence.
type htmlStep struct {
	Evidence
	quote
}

// Steps is the entry's exchange.
func (e *entry) Steps() []htmlStep {
	if e.IsChange() {
		return nil
	}
	return stepsOf(e.Evidence)
}

func stepsOf(evidence []Evidence) []htmlStep {
	steps := make([]htmlStep, len(evidence))
	for i, step := range evidence {
		steps[i] = htmlStep{step, step.quote()}
	}
	return steps
}

// htmlSubjects is a list of subjects that stays short enough for a browser.
type htmlSubjects struct {
	Shown []htmlSubject
	More  int
}

type htmlSubject struct {
	Line  string
	Steps []htmlStep
}

func htmlSubjectsOf(subjects []Subject) htmlSubjects {
	const limit = 200
	list := htmlSubjects{More: max(0, len(subjects)-limit)}
	for _, subject := range subjects[:len(subjects)-list.More] {
		list.Shown = append(list.Shown, htmlSubject{subject.line(), stepsOf(subject.Evidence)})
	}
	return list
}

// Others are the failed subjects beside the one that the entry's message is about.
func (e *entry) Others() htmlSubjects {
	others := e.Failed
	if e.IsChange() {
		return htmlSubjects{}
	}
	if len(others) > 0 && others[0].Message == e.Message {
		others = others[1:]
	}
	return htmlSubjectsOf(others)
}

// UnexercisedList is [serverDigest.Unexercised] for the page.
func (s *serverDigest) UnexercisedList() htmlSubjects { return htmlSubjectsOf(s.Unexercised()) }
