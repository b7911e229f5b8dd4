package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/internal/baresdk"
	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func judgeCommand() *cobra.Command {
	var named string
	command := &cobra.Command{
		Use:   "judge [flags] FILE...",
		Short: "Judge the server or the client in a trace",
		Long:  "Judge the traffic that record or run --trace has written. Nothing is sent. The exit codes are those of run.",
		Example: `  mcp-conform judge mcp.jsonl
  mcp-conform judge --side client --report junit=client.xml mcp.jsonl`,
	}
	command.Flags().StringVar(&named, "side", string(spec.ServerSide), "the `SIDE` to judge: server or client")
	flags := config.AddFlags(command, catalogIDs, config.JudgeFlags...)
	command.RunE = func(command *cobra.Command, paths []string) error {
		side, err := spec.ParseSide(named)
		if err != nil {
			return fmt.Errorf("--side: %w", err)
		}
		if len(paths) == 0 {
			return errors.New("judge needs a trace, which record or run --trace writes")
		}
		settings, err := flags.ForTraces(paths)
		if err != nil {
			return err
		}
		r := &runner{Settings: settings, onActions: os.Getenv("GITHUB_ACTIONS") == "true"}
		return r.judgeTraces(command.Context(), side)
	}
	return command
}

func catalogIDs() []string {
	ledger, err := suites.Catalog()
	if err != nil {
		return nil
	}
	return ledger.IDs()
}

func (r *runner) judgeTraces(ctx context.Context, side spec.Side) error {
	traces, err := suites.Traces()
	if err != nil {
		return err
	}
	traces.Paths, traces.Side = r.Traces, side
	if err := r.CheckSelectors(traces.Ledger().IDs()); err != nil {
		return fmt.Errorf("for the %s, %w", side, err)
	}
	for _, step := range []func() error{r.loadBaseline, r.checkOutputs} {
		if err := step(); err != nil {
			return err
		}
	}
	boundHeap(r.Options.MaxMessageSize)
	ctx, stop := withSignals(ctx, func() { os.Exit(int(exitNoVerdict)) })
	defer stop()
	report, err := traces.Judge(ctx, r.Options)
	if err != nil {
		return err
	}
	if side == spec.ServerSide {
		baresdk.BuiltIn().Annotate(report)
	}
	for _, result := range report.Results() {
		if result.Status == reports.Fail || result.Status == reports.Error {
			result.Rerun = r.Rejudge(side, result.ID)
		}
	}
	if err := errors.Join(r.updateBaseline(report), r.publish(report)); err != nil {
		if tell("%v", err); report.Verdict == reports.VerdictPass {
			return exitNoVerdict
		}
	}
	return exitFor(report.Verdict)
}
