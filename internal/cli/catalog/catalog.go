// Package catalog presents the ledger of requirements: as a list, an explanation, or the manual's page.
package catalog

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Entry is a requirement as the newest of the chosen revisions has it.
type Entry struct {
	spec.Requirement
	// Levels gives its level in each of its revisions.
	Levels map[spec.Revision]spec.Level `json:"levels"`
	// Extension is the id of the extension that it belongs to, if any.
	Extension string `json:"extension,omitempty"`
}

// extensionOf returns the extension whose area holds a requirement, or the zero Extension.
func extensionOf(id string) spec.Extension {
	extension, _ := spec.FindExtension(func(x spec.Extension) bool { return x.Area == spec.Area(id) })
	return extension
}

// Filter picks requirements. An empty field picks all.
type Filter struct {
	Revisions  []spec.Revision
	Transports []spec.Transport
	Levels     []spec.Level
	Selectors  spec.Selectors
}

func (f Filter) picks(r spec.Requirement, revision spec.Revision) bool {
	return allows(f.Revisions, revision) && allows(f.Levels, r.Level) && (len(f.Selectors) == 0 || f.Selectors.Match(r.ID)) &&
		slices.ContainsFunc(r.Transports, func(t spec.Transport) bool { return allows(f.Transports, t) })
}

func allows[T comparable](chosen []T, value T) bool {
	return len(chosen) == 0 || slices.Contains(chosen, value)
}

// Select lists the requirements that the filter picks, in the ledger's order.
func Select(ledger *harness.Ledger, filter Filter) []Entry {
	picked, levels := map[string]spec.Requirement{}, map[string]map[spec.Revision]spec.Level{}
	for _, revision := range spec.Revisions() {
		for _, r := range ledger.Requirements(revision) {
			if levels[r.ID] == nil {
				levels[r.ID] = map[spec.Revision]spec.Level{}
			}
			levels[r.ID][revision] = r.Level
			if filter.picks(r, revision) {
				picked[r.ID] = r
			}
		}
	}
	entries := []Entry{}
	for _, id := range ledger.IDs() {
		if r, found := picked[id]; found {
			entries = append(entries, Entry{r, levels[id], extensionOf(id).ID})
		}
	}
	return entries
}
