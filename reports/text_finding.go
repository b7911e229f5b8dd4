package reports

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// What a line of evidence keeps, in bytes.
const (
	quoteBytes  = 200
	headBytes   = 24 // of the start of a message whose mark lies far in
	markedBytes = 110
	afterBytes  = 24
)

var arrows = map[Direction]string{Sent: "→", Received: "←", Observed: "·"}

func (t *textWriter) finding(e *entry) {
	for _, message := range e.Messages(t.limit()) {
		t.Line(indent, message)
	}
	isWhole := t.verbose || !e.IsChange()
	if isWhole {
		t.exchange(e.Evidence)
	}
	t.details(e.Extent(t.limit()))
	if t.verbose {
		for _, subject := range e.Failed {
			if subject.Message != e.Message && !e.IsChange() {
				t.detail("also", subject.line())
			}
		}
		t.detail("rule", e.Rule)
	} else {
		t.details(e.Variations(namesShown))
	}
	t.detail("fix", e.Fix)
	t.details(e.Origin())
	if isWhole {
		t.detail(e.SourceLabel(), e.Spec)
		t.detail("rerun", e.Rerun)
	}
}

func (t *textWriter) details(details []detail) {
	for _, d := range details {
		t.detail(d.Label, d.Text)
	}
}

func (t *textWriter) detail(label, value string) {
	if value != "" {
		t.Line(indent, t.Paint(display.Quiet, fmt.Sprintf("%-6s", label)), " ", value)
	}
}

func (t *textWriter) exchange(evidence []Evidence) {
	for _, step := range evidence {
		lead := t.Paint(display.Info, arrows[step.Direction]) + " "
		if step.HTTP != "" {
			t.Line(indent, lead, step.HTTP, "  ", t.Paint(display.Quiet, t.headers(step.Headers)))
			if lead = "  "; step.Text == "" {
				continue
			}
		}
		q := step.quote()
		switch {
		case t.verbose:
		case step.Direction == Sent && q.Marked == "":
			q.Before = cutRequest(q.Before)
		default:
			q = q.cut()
		}
		if whole := q.Before + q.Marked + q.After; display.Defuse(whole) != whole {
			q = quote{Before: whole} // colour in the middle of a command would hide it from Emit
		}
		t.Line(indent, lead, q.Before, t.Paint(display.Marked, q.Marked), q.After)
	}
}

func (t *textWriter) headers(headers []string) string {
	if !t.verbose {
		headers = copyEach(headers, func(header *string) { *header = text.Clip(*header, markedBytes) })
	}
	return strings.Join(headers, " | ")
}

var ownClientInfo = regexp.MustCompile(`\{"name":"mcp-conform","version":"[^"]*"\}`)

// cutRequest drops what every request of ours repeats, and then its middle: the method comes first, and the params last.
func cutRequest(request string) string {
	if len(request) > quoteBytes {
		request = strings.ReplaceAll(ownClientInfo.ReplaceAllString(request, "{…}"), `"io.modelcontextprotocol/`, `"…/`)
	}
	if len(request) <= quoteBytes {
		return request
	}
	return text.Clip(request, quoteBytes*2/5) + request[text.Boundary(request, len(request)-quoteBytes*3/5):]
}

// cut shortens a quote to about a line, keeping the marked value and what leads up to it.
func (q quote) cut() quote {
	if len(q.Before)+len(q.Marked)+len(q.After) <= quoteBytes {
		return q
	}
	if q.Marked == "" {
		return quote{Before: text.Clip(q.Before, quoteBytes)}
	}
	q.Marked = text.Clip(q.Marked, markedBytes)
	if room := quoteBytes - len(q.Marked) - min(len(q.After), afterBytes); len(q.Before) > room {
		q.Before = text.Clip(q.Before, headBytes) + q.Before[text.Boundary(q.Before, len(q.Before)-room+headBytes):]
	}
	q.After = text.Clip(q.After, max(afterBytes, quoteBytes-len(q.Before)-len(q.Marked)))
	return q
}

// line is the subject's message, with its name in front unless the first sentence has it.
func (s *Subject) line() string {
	if first, _, _ := strings.Cut(s.Message, ". "); strings.Contains(first, s.Name) {
		return s.Message
	}
	return s.Name + ": " + s.Message
}

// plain is the body of a finding as the text report has it, without the indent.
func (e *entry) plain() string {
	var t textWriter
	t.finding(e)
	return t.unindented()
}

func (t *textWriter) unindented() string {
	return display.Defuse(strings.TrimSpace(strings.ReplaceAll(t.String(), "\n"+indent, "\n")))
}
