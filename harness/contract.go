package harness

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
)

// withoutIdleContract drops the scenarios that need a contract from a run that has none, and skips their requirements.
func (r *revisionRun) withoutIdleContract(scenarios []*judge.Source) []*judge.Source {
	if r.options.Contract != nil || r.options.Recording != nil {
		return scenarios
	}
	for scenario, code := range r.ledger.sources {
		if code.needsContract {
			for _, requirement := range scenario.Requirements {
				r.plan.Exclude(requirement, "No --contract was given.")
			}
		}
	}
	return slices.DeleteFunc(scenarios, func(scenario *judge.Source) bool { return r.ledger.sources[scenario].needsContract })
}
