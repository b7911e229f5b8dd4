package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/app"
	"github.com/mcp-conform/mcp-conform/internal/text"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

const runUsage = `Usage:
  mcp-conform run [flags] -- COMMAND [ARG...]   a stdio server
  mcp-conform run [flags] URL                   Streamable HTTP or HTTP+SSE
  mcp-conform run [flags]                       the server that mcp-conform.yaml or --servers names

Examples:
  mcp-conform run -- node server.js
  mcp-conform run --call-tools read-only -- python server.py
  mcp-conform run -H "Authorization: Bearer $TOKEN" https://example.com/mcp
  mcp-conform run --start 'npm start' --report junit=report.xml http://localhost:3000/mcp
  mcp-conform run --baseline known.yaml --update-baseline -- python server.py
  mcp-conform run --contract mcp-contract.json --update-contract -- node server.js
  mcp-conform run --servers .vscode/mcp.json --server notes
%s
Exit codes:
  0  pass   2  wrong usage or configuration
  1  fail   3  no verdict
`

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [flags] (URL | -- COMMAND [ARG...])",
		Short: "Judge a server",
		Long:  "Judge a server by the revisions of the specification that it speaks. None of its tools is called unless you allow it.",
	}
	flags := config.AddFlags(command, suiteIDs)
	command.SetUsageFunc(func(command *cobra.Command) error {
		_, err := fmt.Fprintf(command.OutOrStderr(), runUsage, config.Usage())
		return err
	})
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		// Without --, the flags of the server's command are taken for ours.
		if args := command.Flags().Args(); len(args) > 0 && config.IsCommand(args[0]) && slices.Contains(os.Args, args[0]) {
			return config.MissingDash(os.Args[slices.Index(os.Args, args[0]):])
		}
		return command.Root().FlagErrorFunc()(command, err)
	})
	command.RunE = func(command *cobra.Command, args []string) error {
		settings, err := flags.Load(args, command.ArgsLenAtDash())
		if err != nil {
			return err
		}
		r := &runner{Settings: settings, rerun: settings.Rerun, onActions: os.Getenv("GITHUB_ACTIONS") == "true"}
		return r.run(command.Context())
	}
	return command
}

func suiteIDs() []string {
	ledger, err := suites.Ledger()
	if err != nil {
		return nil
	}
	return ledger.IDs()
}

// runner takes a run from its settings to its exit code.
type runner struct {
	*config.Settings
	rerun     func(server app.Server, result *reports.Result, revision spec.Revision) string
	onActions bool
	suite     *app.Suite
	contract  *app.ContractFile
}

func (r *runner) run(ctx context.Context) error {
	// Whatever can be wrong with the input is found before a server starts.
	for _, step := range []func() error{r.loadChecks, r.loadBaseline, r.loadContract, r.checkOutputs} {
		if err := step(); err != nil {
			return err
		}
	}
	if r.Trace != "" {
		trace, err := outfile.CreatePrivate(r.Trace)
		if err != nil {
			return err
		}
		defer func() { _ = trace.Close() }() // the harness reports a write that fails
		r.Options.Trace = trace
	}

	boundHeap(r.Options.MaxMessageSize)
	endOrphans := func() {}
	if !r.OAuth.Login { // the user's browser would be among them
		endOrphans = proctree.AdoptOrphans()
	}
	defer endOrphans()
	ctx, stop := withSignals(ctx, func() {
		endOrphans()
		os.Exit(int(exitNoVerdict))
	})
	defer stop()
	report, err := r.judge(ctx)
	if err != nil {
		return err
	}
	r.tellUnjudged(report)
	if err := errors.Join(r.updateBaseline(report), r.updateContract(report), r.publish(report)); err != nil {
		tell("%v", err)
		if report.Verdict == reports.VerdictPass {
			return exitNoVerdict
		}
	}
	return exitFor(report.Verdict)
}

// boundHeap has garbage collected sooner as the heap nears what the harness may hold, which is four times the size limit.
func boundHeap(maxMessageSize int) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(max(maxMessageSize, harness.DefaultMaxMessageSize)) * 5)
	}
	// Below that, a run makes much short-lived garbage and keeps little.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200)
	}
}

func (r *runner) loadChecks() (err error) {
	if r.suite, err = app.Assemble(app.Additions{Scenarios: r.Scenarios, ScenariosMayCall: r.ScenariosMayCall, Schema: r.Schema}); err != nil {
		return err
	}
	return r.CheckSelectors(r.suite.IDs())
}

func (r *runner) judge(ctx context.Context) (*reports.Report, error) {
	progress := newProgress(r.Settings)
	defer progress.end()
	job := app.Job{
		Suite: r.suite, Servers: r.Servers, SomeServers: r.PicksServers(), Target: r.Target(), Start: r.Start, OAuth: r.OAuth,
		Options: r.Options, Contract: r.contract, Secrets: &r.Secrets, Begin: progress.begin, Rerun: r.rerun,
	}
	job.Options.Progress, job.Options.Calling = progress.step, progress.call
	job.OAuth.Tell = func(message string) {
		progress.end()
		tell("%s", message)
	}
	job.Notices = r.Notices
	if len(r.Withheld) > 0 {
		job.Notices = append(job.Notices, fmt.Sprintf("%s names another server, so these keys of it were not used: %s.", r.File, text.List(r.Withheld, "and")))
	}
	return job.Run(ctx)
}

// tellUnjudged names the user's scenarios that no revision judged, which a report folds away with all else that does not apply.
func (r *runner) tellUnjudged(report *reports.Report) {
	why, judged := map[string]string{}, map[string]bool{}
	for _, result := range report.Results() {
		judged[result.ID] = judged[result.ID] || (result.Status != reports.Skip && result.Status != reports.Untested)
		why[result.ID] = result.Message
	}
	for _, check := range r.suite.Scripted {
		if why[check.ID] != "" && !judged[check.ID] && len(report.Problems) == 0 {
			tell("%s was not judged. %s", check.ID, why[check.ID])
		}
	}
}
