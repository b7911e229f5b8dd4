// Package cases is what the front ends for go test and Ginkgo share: the test cases of a suite, and
// what a report means for each.
package cases

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/app"
	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
	"github.com/mcp-conform/mcp-conform/internal/secret"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Suite has the fields of conformtest.Suite, which describes them.
type Suite struct {
	Handler        http.Handler
	Path           string
	Target         harness.Target
	Options        harness.Options
	Baseline       string
	Contract       string
	UpdateContract bool
	Scenarios      []string
	Checks         []*harness.Check
}

// Case is a requirement in one revision.
type Case struct {
	Revision spec.Revision
	ID       string
	Level    spec.Level
}

// Plan is what is known of a suite before its server is asked anything.
type Plan struct {
	// Cases holds all that a run may judge.
	Cases  []Case
	ledger *app.Suite
}

// NewPlan reads the suite's scenario files. It does not look at the target.
func NewPlan(suite Suite) (*Plan, error) {
	ledger, err := app.Assemble(app.Additions{Scenarios: suite.Scenarios, ScenariosMayCall: true, Checks: suite.Checks})
	if err != nil {
		return nil, err
	}
	plan, options := &Plan{ledger: ledger}, suite.Options
	for _, revision := range spec.Revisions() {
		if len(options.Revisions) > 0 && !options.AllRevisions && !slices.Contains(options.Revisions, revision) {
			continue
		}
		for _, r := range ledger.Requirements(revision) {
			if r.Checked && spec.Selects(options.Only, options.Skip, r.ID) {
				plan.Cases = append(plan.Cases, Case{revision, r.ID, r.Level})
			}
		}
	}
	return plan, nil
}

// Run judges the suite's target with the suite's options.
func (p *Plan) Run(ctx context.Context, suite Suite) (*Run, error) {
	target := suite.Target
	hasTarget := target.URL != "" || len(target.Command) > 0
	if hasTarget == (suite.Handler != nil) || (hasTarget && suite.Path != "") {
		return nil, errors.New("the suite needs exactly one of Handler (with its Path), Target.Command and Target.URL")
	}
	if suite.Handler != nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		// Unlike httptest's server, this one closes without waiting for a handler that hangs.
		server := &http.Server{Handler: suite.Handler}
		go func() { _ = server.Serve(listener) }() // it ends with ErrServerClosed
		defer func() { _ = server.Close() }()
		target.URL = "http://" + listener.Addr().String() + "/" + strings.TrimPrefix(suite.Path, "/")
	}
	if suite.Baseline != "" {
		var err error
		if suite.Options.Gate.Baseline, err = reports.ReadBaseline(suite.Baseline); err != nil {
			return nil, err
		}
	}
	job := app.Job{Suite: p.ledger, Servers: []app.Server{{Target: target}}, Options: suite.Options, Secrets: &secret.Set{}}
	var err error
	if job.Contract, err = openContract(suite); err != nil {
		return nil, err
	}
	report, err := job.Run(ctx)
	if err != nil {
		return nil, err
	}
	if suite.UpdateContract {
		if _, err := job.Contract.Update(report, job.Secrets, outfile.Write); err != nil {
			return nil, err
		}
	}
	return newRun(p, report), nil
}

// openContract returns nil for a suite without one.
func openContract(suite Suite) (*app.ContractFile, error) {
	switch {
	case suite.Contract == "" && suite.UpdateContract:
		return nil, errors.New("UpdateContract needs the file to write, in Contract")
	case suite.Contract == "":
		return nil, nil
	case suite.UpdateContract:
		return app.OpenContract(suite.Contract, app.RecordContract, suite.Options)
	}
	file, err := app.OpenContract(suite.Contract, app.CompareContract, suite.Options)
	if errors.Is(err, app.ErrNoContract) {
		err = fmt.Errorf("%w; a run with UpdateContract records it", err)
	}
	return file, err
}
