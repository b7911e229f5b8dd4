package catalog

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	labelWidth = 12
	lineWidth  = 100
)

// List gives a line for each entry, and a count.
func List(entries []Entry) string {
	var out strings.Builder
	idWidth, checked := 0, 0
	for _, entry := range entries {
		idWidth = max(idWidth, len(entry.ID))
	}
	for _, entry := range entries {
		note := "(not checked) "
		if entry.Checked {
			note = ""
			checked++
		}
		fmt.Fprintf(&out, "%-*s  %-6s  %s%s\n", idWidth, entry.ID, entry.Level, note, firstSentence(entry.Rule))
	}
	fmt.Fprintf(&out, "\n%d listed, %d of them checked. mcp-conform explain ID tells more.\n", len(entries), checked)
	return out.String()
}

func firstSentence(rule string) string {
	if sentence, _, more := strings.Cut(rule, ". "); more {
		return sentence + "."
	}
	return rule
}

// Explain says all that is known of an entry, with the links of one revision.
func Explain(entry Entry, revision spec.Revision) string {
	var out strings.Builder
	field := func(label, text string) {
		for line := range strings.Lines(text) {
			fmt.Fprintf(&out, "%-*s%s\n", labelWidth, label, strings.TrimSpace(line))
			label = ""
		}
	}
	prose := func(label, text string) {
		// A link is kept whole, on a line of its own.
		if before, link, found := strings.Cut(text, " https://"); found {
			field(label, lipgloss.Wrap(before, lineWidth-labelWidth, "")+"\nhttps://"+link)
		} else {
			field(label, lipgloss.Wrap(text, lineWidth-labelWidth, ""))
		}
	}
	out.WriteString(entry.ID + "\n\n")
	prose("rule", entry.Rule)
	field("level", strings.Join(entry.levelSpans(), "\n"))
	field("transports", join(entry.Transports))
	field("extension", entry.Extension)
	field("needs", entry.Needs)
	prose("not checked", entry.Reason)
	prose("sends", entry.Sends)
	prose("passes", entry.Passes)
	prose("fix", entry.Fix)
	links := make([]string, len(entry.Sections))
	for i, section := range entry.Sections {
		links[i] = section.URL(revision)
	}
	field("spec", strings.Join(links, "\n"))
	return out.String()
}

// levelSpans words each level with the revisions that have it.
func (e Entry) levelSpans() []string {
	var spans []string
	for _, level := range spec.Levels() {
		if revisions := slices.DeleteFunc(slices.Clone(e.Revisions), func(r spec.Revision) bool { return e.Levels[r] != level }); len(revisions) > 0 {
			spans = append(spans, fmt.Sprintf("%s in %s", level, span(revisions)))
		}
	}
	return spans
}

func span(revisions []spec.Revision) string {
	first, last := revisions[0], revisions[len(revisions)-1]
	switch {
	case len(revisions) == len(spec.Revisions()):
		return "all revisions"
	case len(revisions) > 2 && slices.Equal(revisions, spec.Between(first, last)):
		return fmt.Sprintf("%s to %s", first, last)
	}
	return join(revisions)
}

func join[T ~string](values []T) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	return strings.Join(words, ", ")
}
