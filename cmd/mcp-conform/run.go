package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/config"
	"github.com/mcp-conform/mcp-conform/internal/draft"
	"github.com/mcp-conform/mcp-conform/internal/outfile"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
	"github.com/mcp-conform/mcp-conform/internal/scenario"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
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
  mcp-conform run -H "Authorization: Bearer $TOKEN" https://example.com/mcp
  mcp-conform run --start 'npm start' --report junit=report.xml http://localhost:3000/mcp
  mcp-conform run --baseline known.yaml --update-baseline -- python server.py
  mcp-conform run --servers .vscode/mcp.json --server notes
%s
Exit codes:
  0  nothing that gates failed     2  wrong usage or configuration
  1  something that gates failed   3  no verdict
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
	ledger, err := harness.NewLedger(suites.All()...)
	if err != nil {
		return nil
	}
	return ledger.IDs()
}

// runner takes a run from its settings to its exit code.
type runner struct {
	*config.Settings
	rerun     func(server config.Server, id string, revision spec.Revision) string
	onActions bool

	ledger   *harness.Ledger
	scripted []*harness.Check
}

func (r *runner) run(ctx context.Context) error {
	// Whatever can be wrong with the input is found before a server starts.
	for _, step := range []func() error{r.loadChecks, r.loadBaseline, r.checkOutputs} {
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
	endOrphans := proctree.AdoptOrphans()
	defer endOrphans()
	ctx, stop := withSignals(ctx, func() {
		endOrphans()
		os.Exit(int(exitNoVerdict))
	})
	defer stop()
	report, err := r.judgeAll(ctx)
	if err != nil {
		return err
	}
	r.tellUnplayed(report)
	if err := errors.Join(r.updateBaseline(report), r.publish(report)); err != nil {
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

// signalEcho is how soon a signal may come again from a wrapper that passes it on, and not from the user.
const signalEcho = 100 * time.Millisecond

// withSignals turns a request to stop into the end of the context, so that servers are stopped and reports written.
// A second one calls abort. A closed pipe fails a write, where it would have ended the process.
func withSignals(ctx context.Context, abort func()) (context.Context, func()) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		var first time.Time
		for received := range signals {
			if first.IsZero() {
				first = time.Now()
				cancel()
			} else if received == os.Interrupt && time.Since(first) > signalEcho {
				abort()
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}

func (r *runner) loadChecks() error {
	scripted, err := scenario.Load(r.Scenarios...)
	if err != nil {
		return err
	}
	for _, check := range scripted {
		check.NamesTools = check.NamesTools && r.ScenariosMayCall
	}
	checks := append(suites.All(), scripted...)
	r.scripted = scripted
	if r.Schema != "" {
		check, err := loadSchema(r.Schema)
		if err != nil {
			return err
		}
		checks = append(checks, check)
	}
	if r.ledger, err = harness.NewLedger(checks...); err != nil {
		return err
	}
	r.Options.Gate.Scope = r.ledger.Scope(r.Options)
	r.Options.Gate.Scope.SomeServers = r.PicksServers()
	return r.CheckSelectors(r.ledger.IDs())
}

func loadSchema(path string) (*harness.Check, error) {
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	return draft.Check(path, data)
}
