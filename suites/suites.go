// Package suites holds what is checked: the requirements of the specification. Each package below it has the checks of one or more areas.
package suites

import (
	"errors"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/suites/apps"
	"github.com/mcp-conform/mcp-conform/suites/auth"
	"github.com/mcp-conform/mcp-conform/suites/client"
	"github.com/mcp-conform/mcp-conform/suites/clientfeatures"
	"github.com/mcp-conform/mcp-conform/suites/contract"
	"github.com/mcp-conform/mcp-conform/suites/forms"
	"github.com/mcp-conform/mcp-conform/suites/http"
	"github.com/mcp-conform/mcp-conform/suites/jsonrpc"
	"github.com/mcp-conform/mcp-conform/suites/lifecycle"
	"github.com/mcp-conform/mcp-conform/suites/prompts"
	"github.com/mcp-conform/mcp-conform/suites/repeats"
	"github.com/mcp-conform/mcp-conform/suites/resources"
	"github.com/mcp-conform/mcp-conform/suites/schema"
	"github.com/mcp-conform/mcp-conform/suites/skills"
	"github.com/mcp-conform/mcp-conform/suites/stateless"
	"github.com/mcp-conform/mcp-conform/suites/stdio"
	"github.com/mcp-conform/mcp-conform/suites/subscriptions"
	"github.com/mcp-conform/mcp-conform/suites/tasks"
	"github.com/mcp-conform/mcp-conform/suites/tasksext"
	"github.com/mcp-conform/mcp-conform/suites/tools"
	"github.com/mcp-conform/mcp-conform/suites/traces"
	"github.com/mcp-conform/mcp-conform/suites/utilities"
)

// All returns every part of the suite. They are shared, and must not be changed. Reports list the areas in this order.
func All() []harness.Part {
	return slices.Concat(
		lifecycle.Parts(), stateless.Parts(), jsonrpc.Parts(), stdio.Parts(), schema.Parts(), http.Parts(), forms.Parts(), subscriptions.Parts(),
		auth.Parts(), tools.Parts(), repeats.Parts(), resources.Parts(), prompts.Parts(), utilities.Parts(), clientfeatures.Parts(), tasks.Parts(),
		apps.Parts(), skills.Parts(), tasksext.Parts(), contract.Parts(),
	)
}

// Traces returns what judges traces: the suite, with the watchers that stand in for its scenarios, and the requirements for clients.
func Traces() (harness.Traces, error) {
	forServer, err := harness.NewLedger(append(All(), traces.Parts()...)...)
	if err != nil {
		return harness.Traces{}, err
	}
	forClient, err := harness.NewLedger(client.Parts()...)
	for method, ids := range traces.ListChecks {
		err = errors.Join(err, forServer.GiveLists(method, ids...))
	}
	return harness.Traces{Server: forServer, Client: forClient, Breaches: client.Breaches()}, err
}

// Catalog returns the requirements of both sides, to be listed.
func Catalog() (*harness.Ledger, error) {
	return harness.NewLedger(append(All(), client.Parts()...)...)
}

// Ledger returns the suite's ledger, with further checks.
func Ledger(more ...*harness.Check) (*harness.Ledger, error) {
	return harness.NewLedger(append(All(), harness.Parts(more...)...)...)
}
