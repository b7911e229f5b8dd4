// Package conformtest runs the conformance suite inside go test, with a subtest for each requirement.
//
// For Ginkgo there is the package ginkgospecs below it. The two are apart because importing Ginkgo adds
// its flags to a test binary.
package conformtest

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/mcp-conform/mcp-conform/conformtest/internal/cases"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
)

// Suite is a server and what to judge it by. It needs a Handler, or a Target with a command or URL.
type Suite struct {
	// Handler is served on a loopback port for the length of the run. Path is its endpoint, if that is not the root.
	Handler http.Handler
	Path    string
	// Target is a command or a URL. Beside a Handler, it may still give headers.
	Target harness.Target

	// Options are those of mcp-conform run. Their Gate says which failures fail a test.
	Options harness.Options
	// Baseline is a file of known failures, as mcp-conform run --baseline takes it.
	Baseline string
	// Contract is a file that records what the server offers, as mcp-conform run --contract takes it.
	// With UpdateContract the run writes that file, and compares nothing. Set it from a flag, such as -update.
	Contract       string
	UpdateContract bool
	// Scenarios are scenario files, or directories of them, and Checks are checks written in Go.
	// Both are added to the built-in requirements.
	Scenarios []string
	Checks    []*harness.Check
}

// windDown is kept back from go test's -timeout, whose panic would leave the server running.
const windDown = 5 * time.Second

// Run judges the server, and reports each result as a subtest named "revision/area/what-holds".
// A failure that gates fails its subtest. One that does not, and whatever was not judged, is skipped
// with the reason. A run without a verdict fails t itself.
func Run(t *testing.T, suite Suite) *reports.Report {
	t.Helper()
	plan, err := cases.NewPlan(cases.Suite(suite))
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	if deadline, limited := t.Deadline(); limited {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(windDown, time.Until(deadline)/4)))
		defer cancel()
	}
	run, err := plan.Run(ctx, cases.Suite(suite))
	if err != nil {
		t.Fatal(err)
	}
	var selected []cases.Case
	for _, c := range plan.Cases {
		if !run.Has(c) {
			continue
		}
		t.Run(string(c.Revision)+"/"+c.ID, func(t *testing.T) {
			t.Helper()
			selected = append(selected, c)
			switch state, message := run.Outcome(c); state {
			case cases.Failed:
				t.Error(message)
			case cases.Skipped:
				t.Skip(message)
			case cases.Passed:
			}
		})
	}
	if trouble := run.Trouble(selected); trouble != "" {
		t.Error(trouble)
	}
	return run.Report
}
