package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/internal/cli/diff"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

func diffCommand() *cobra.Command {
	var failOn string
	command := &cobra.Command{
		Use:   "diff OLD.json NEW.json",
		Short: "Show regressions, fixes and lost coverage between two JSON reports",
		Long: "Show regressions, fixes and lost coverage between two JSON reports, by revision and subject.\n\n" +
			"The exit code is 1 on a regression, 2 if a file is not a report, 3 if the new run was incomplete, and otherwise 0.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("diff takes two reports, the old and the new, and got %d", len(args))
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			level, err := spec.ParseLevel(failOn)
			if err != nil {
				return fmt.Errorf("--fail-on: %w", err)
			}
			before, err := readReportFile(args[0])
			if err != nil {
				return err
			}
			after, err := readReportFile(args[1])
			if err != nil {
				return err
			}
			changes := diff.Compare(before, after)
			switch err := changes.Write(os.Stdout, useColor(os.Stdout)); {
			case err != nil:
				return err
			case changes.Regressed(level):
				return exitFailed
			case len(changes.Incomplete) > 0:
				return exitNoVerdict
			}
			return nil
		},
	}
	command.Flags().StringVar(&failOn, "fail-on", string(spec.Advice), "exit 1 on a regression of this `level` or above: must, should or advice")
	return command
}

func readReportFile(path string) (*reports.Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, userfile.Cause(err))
	}
	defer func() { _ = file.Close() }()
	report, err := reports.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, userfile.Cause(err))
	}
	return report, nil
}
