package diff

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

var labels = map[Kind]struct {
	word string
	tone display.Tone
}{
	Regression: {"REGRESSED", display.Bad},
	Fix:        {"FIXED", display.Good},
	Lost:       {"LOST", display.Caution},
}

// Write lists the changes, each once with all its revisions.
func (d *Diff) Write(w io.Writer, color bool) error {
	var distinct []Change
	revisions := map[Change][]string{}
	for _, c := range d.Changes {
		revision := string(c.Revision)
		if c.Revision = ""; revisions[c] == nil {
			distinct = append(distinct, c)
		}
		revisions[c] = append(revisions[c], revision)
	}

	t := display.Terminal{Color: color}
	counts := map[Kind]int{}
	for _, c := range distinct {
		if counts[c.Kind]++; counts[c.Kind] == 1 {
			t.Gap()
		}
		label := labels[c.Kind]
		name := strings.TrimPrefix(c.Server+": "+cmp.Or(c.ID, "every requirement"), ": ")
		if c.Subject != "" {
			name += " for " + c.Subject
		}
		scope := strings.TrimPrefix(strings.ToUpper(string(c.Level))+", "+strings.Join(revisions[c], ", "), ", ")
		step := fmt.Sprintf("(%s)  %s → %s", scope, cmp.Or(c.Was, "judged"), c.Now)
		t.Line(t.Paint(label.tone, label.word), "  ", t.Paint(display.Strong, text.Printable(name)), "  ", t.Paint(display.Quiet, text.Printable(step)))
		if c.Message != "" {
			t.Line("      ", text.Printable(c.Message))
		}
	}
	t.Gap()
	for _, reason := range d.Incomplete {
		for line := range strings.SplitSeq(reason, "\n") {
			t.Line(text.Printable(line))
		}
	}
	t.Gap()
	t.Line(fmt.Sprintf("%s, %d fixed, %d no longer judged.", display.Count(counts[Regression], "regression"), counts[Fix], counts[Lost]))
	return display.Emit(w, t.String())
}
