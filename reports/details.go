package reports

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// detail is a labelled line beneath a finding.
type detail struct{ Label, Text string }

// Extent says how far a failure reaches, naming at most limit things on a line.
func (e *entry) Extent(limit int) []detail {
	var details []detail
	if !e.IsChange() && (len(e.Failed) > 1 || (len(e.Failed) == 1 && !strings.Contains(e.Message, e.Failed[0].Name))) {
		details = append(details, detail{"in", display.Some(subjectNames(e.Failed), limit)})
	}
	if e.Failures > max(1, len(e.Failed)+len(e.Excused)) {
		details = append(details, detail{"seen", fmt.Sprintf("%d times in %d examined", e.Failures, e.Examined)})
	}
	if len(e.Excused) > 0 {
		details = append(details, detail{"known", display.Some(subjectNames(e.Excused), limit)})
	}
	if len(e.Blocks) > 0 {
		details = append(details, detail{"blocks", display.Some(e.Blocks, limit)})
	}
	return details
}

var bugReport = regexp.MustCompile(`/(?:issues|pull)/\d+`)

// SourceLabel names the rule's link. Advice may rest on a bug report, which must not pass for the specification.
func (e *entry) SourceLabel() string {
	if bugReport.MatchString(e.Spec) {
		return "see"
	}
	return "spec"
}

// bare reads "a bare go-sdk 1.8 server", or is "" for a finding that no SDK has.
func (r *Result) bare() string {
	if len(r.AlsoIn) == 0 {
		return ""
	}
	names := make([]string, len(r.AlsoIn))
	for i, sdk := range r.AlsoIn {
		names[i] = sdk.Name
	}
	return "a bare " + text.List(names, "or") + " server"
}

// Origin says that an SDK has the finding too, and what cures it there.
func (e *entry) Origin() []detail {
	if len(e.AlsoIn) == 0 {
		return nil
	}
	return append([]detail{{"sdk", "Also in " + e.bare() + "."}}, e.cures()...)
}

func (e *entry) cures() (details []detail) {
	for _, sdk := range e.AlsoIn {
		if sdk.Cure != "" {
			details = append(details, detail{"cure", "With " + sdk.Name + ", " + sdk.Cure})
		}
	}
	return details
}

// IsChange reports whether the entry is about a contract. Its messages give the old and the new value, so it needs no exchange.
func (e *entry) IsChange() bool {
	return spec.Area(e.ID) == "contract" && len(e.Failed) > 0 && !slices.ContainsFunc(e.Evidence, func(step Evidence) bool { return step.Direction != Observed })
}

// changesShown is how many changes of one requirement a report lists by default.
const changesShown = 20

// Messages says what went wrong: in one sentence, or in one for each change.
func (e *entry) Messages(limit int) []string {
	if !e.IsChange() {
		return []string{e.Message}
	}
	var lines []string
	for i, subject := range e.Failed {
		if i == max(limit, changesShown) {
			return append(lines, fmt.Sprintf("And %d more, which -v and the JSON report list.", len(e.Failed)-i))
		}
		lines = append(lines, subject.Message)
	}
	return lines
}

// Variations are the failures that differ from the first in more than their subject, up to a limit.
func (e *entry) Variations(limit int) (details []detail) {
	told := map[string]bool{}
	for _, subject := range e.Failed {
		key := strings.ReplaceAll(subject.Message, subject.Name, "")
		if subject.Message != e.Message && !told[key] && len(details) < limit && !e.IsChange() {
			details = append(details, detail{"also", subject.line()})
		}
		told[key] = true
	}
	return details
}
