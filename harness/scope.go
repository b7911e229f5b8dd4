package harness

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/reports"
)

// Scope describes a run with these options to a gate. [Run] does so itself; it is needed to gate a report again.
func (l *Ledger) Scope(options Options) reports.Scope {
	skipsScenarios := slices.ContainsFunc(l.checks, func(c *Check) bool { return c.Run != nil && options.Skip.Match(c.ID) })
	return reports.Scope{
		IDs:           l.IDs(),
		SomeRevisions: len(options.Revisions) > 0 && !options.AllRevisions,
		LeftOut: func(id string) bool {
			check := l.byID[id]
			if check == nil {
				return !options.selects(&Check{ID: id})
			}
			return skipsScenarios && slices.ContainsFunc(l.sources(check), func(source *Check) bool { return source.Watch != nil })
		},
	}
}
