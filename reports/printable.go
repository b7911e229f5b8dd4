package reports

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

// printable copies the report with every string made plain text: of one line, but for Problems and Reasons.
// A report may come from disk, so nothing in it is taken on trust.
func (r *Report) printable() *Report {
	c := *r
	clean(&c.Verdict)
	clean(&c.ToolVersion, &c.Target)
	c.Problems, c.Reasons = copyEach(c.Problems, cleanLines), copyEach(c.Reasons, cleanLines)
	c.Notices = copyEach(c.Notices, cleanOne)
	c.Runs = copyEach(c.Runs, func(run *Run) {
		clean(&run.Revision)
		clean(&run.Transport)
		run.Server.Name, run.Server.Version = text.Clip(run.Server.Name, 100), text.Clip(run.Server.Version, 50)
		clean(&run.Server.Name, &run.Server.Version, &run.Server.Alias)
		run.Server.Revisions = copyEach(run.Server.Revisions, cleanOne)
		run.Tools = copyEach(run.Tools, func(tool *Tool) { clean(&tool.Name, &tool.Reason) })
		run.Results = copyEach(run.Results, cleanResult)
	})
	return &c
}

func cleanResult(r *Result) {
	clean(&r.ID, &r.Message, &r.Spec, &r.Rule, &r.Fix, &r.Rerun, &r.BlockedBy)
	clean(&r.Level)
	clean(&r.Status)
	clean(&r.Cause)
	r.AlsoIn = copyEach(r.AlsoIn, func(sdk *SDK) { clean(&sdk.Name, &sdk.Cure) })
	r.Known, r.Evidence = cleanKnown(r.Known), copyEach(r.Evidence, cleanEvidence)
	r.Subjects = copyEach(r.Subjects, func(s *Subject) {
		clean(&s.Name, &s.Message)
		s.Known, s.Evidence = cleanKnown(s.Known), copyEach(s.Evidence, cleanEvidence)
	})
}

func cleanKnown(k *Known) *Known {
	if k == nil {
		return nil
	}
	return &Known{Reason: text.Printable(strings.Join(strings.Fields(k.Reason), " ")), Expires: text.Printable(k.Expires)}
}

func cleanEvidence(e *Evidence) {
	clean(&e.HTTP)
	e.Headers = copyEach(e.Headers, cleanOne)
	if e.Direction != Sent && e.Direction != Received {
		e.Direction = Observed
	}
	q := e.quote()
	clean(&q.Before, &q.Marked, &q.After)
	e.Text, e.Mark = q.Before+q.Marked+q.After, &Mark{Start: len(q.Before), End: len(q.Before) + len(q.Marked)}
}

// quote is the text of some evidence, split at its mark.
type quote struct{ Before, Marked, After string }

func (e *Evidence) quote() quote {
	m := e.Mark
	if m == nil || m.Start < 0 || m.Start >= m.End || m.End > len(e.Text) {
		return quote{Before: e.Text}
	}
	return quote{e.Text[:m.Start], e.Text[m.Start:m.End], e.Text[m.End:]}
}

func cleanLines(s *string) {
	*s = strings.Join(copyEach(strings.Split(*s, "\n"), cleanOne), "\n")
}

func cleanOne[T ~string](s *T) { *s = T(text.Printable(string(*s))) }

func clean[T ~string](fields ...*T) {
	for _, s := range fields {
		cleanOne(s)
	}
}

func copyEach[T any](items []T, change func(*T)) []T {
	items = append([]T(nil), items...)
	for i := range items {
		change(&items[i])
	}
	return items
}
