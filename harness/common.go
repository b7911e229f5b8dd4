package harness

import (
	"reflect"
	"sync"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Viewer is a [*Conn], a [*Watch], or a scenario that has no connection yet.
type Viewer interface {
	Server() *transcript.Server
	commons() *sync.Map
}

func (v view) commons() *sync.Map { return v.common }

// Common returns the one T that the scenarios and watchers of a revision share. It starts as the zero value.
// They run side by side, so T has to guard itself, and to stay bounded.
func Common[T any](viewer Viewer) *T {
	key := reflect.TypeFor[T]()
	stored, found := viewer.commons().Load(key)
	if !found {
		stored, _ = viewer.commons().LoadOrStore(key, new(T))
	}
	return stored.(*T)
}

// skipsBySeen applies [Scenario.SkipIfSeen]. The requirements of other areas are left to their own scenarios.
func (t *try) skipsBySeen() bool {
	if t.scenario.skipIfSeen == nil {
		return false
	}
	reason := t.scenario.skipIfSeen(view{server: t.run.found.Server, common: &t.run.plan.Common})
	for _, r := range t.scenario.Requirements {
		if reason != "" && spec.Area(r.ID) == spec.Area(t.scenario.Requirements[0].ID) {
			t.tally.Add(r, judge.Verdict{Status: reports.Skip, Message: reason})
		}
	}
	return reason != ""
}
