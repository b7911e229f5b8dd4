// Package baresdk knows what is found in a bare server of each SDK, so that a report can tell that from the author's own doing.
// Nothing in it bears on a verdict.
package baresdk

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"

	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// The field tests write this file, and fail where it is out of date. See CONTRIBUTING.md.
//
//go:embed table.json
var stored []byte

// Table is what the field tests saw.
type Table struct {
	// NeedFeature lists the requirements that take a tool call, and that the calls of a plain tool do not exercise.
	NeedFeature []string `json:"needFeature"`
	// Servers are by their names in the field tests.
	Servers map[string]Server `json:"servers"`
}

// Server is one bare server: a few items of each kind, on an SDK's default options.
type Server struct {
	SDK       string          `json:"sdk"`
	Transport spec.Transport  `json:"transport"`
	Revisions []spec.Revision `json:"revisions"`
	Findings  []Finding       `json:"findings"`
	// IsExtension marks the sample of an extension. It adds to its SDK's findings, and has too few to tell the SDK by.
	IsExtension bool `json:"isExtension,omitempty"`
}

// Finding is one way in which a bare server fails a requirement.
type Finding struct {
	ID        string          `json:"id"`
	Behaviour string          `json:"behaviour"`
	Revisions []spec.Revision `json:"revisions"`
	Cure      string          `json:"cure,omitempty"`
}

// BuiltIn returns the table of this build.
var BuiltIn = sync.OnceValue(func() *Table {
	var table Table
	if err := json.Unmarshal(stored, &table); err != nil {
		panic(err) // a test reads it
	}
	return &table
})

// Observed describes the bare server that a report is about. cures holds the cure of each requirement that has one.
func Observed(sdk string, report *reports.Report, cures map[string]string) Server {
	s := Server{SDK: sdk, Findings: []Finding{}}
	for _, run := range report.Runs {
		s.Transport, s.Revisions = run.Transport, append(s.Revisions, run.Revision)
	}
	for run, result := range report.Results() {
		for _, behaviour := range behaviours(result) {
			i := slices.IndexFunc(s.Findings, func(f Finding) bool { return f.ID == result.ID && f.Behaviour == behaviour })
			if i < 0 {
				i, s.Findings = len(s.Findings), append(s.Findings, Finding{ID: result.ID, Behaviour: behaviour, Cure: cures[result.ID]})
			}
			s.Findings[i].Revisions = append(s.Findings[i].Revisions, run.Revision)
		}
	}
	slices.SortFunc(s.Findings, func(a, b Finding) int {
		return slices.Compare([]string{a.ID, a.Behaviour}, []string{b.ID, b.Behaviour})
	})
	return s
}
