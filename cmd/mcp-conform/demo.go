package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"
	"github.com/mcp-conform/mcp-conform/reports"

	"github.com/mcp-conform/mcp-conform/internal/app"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/contract"
)

func demoCommand() *cobra.Command {
	var (
		name string
		list bool
	)
	command := &cobra.Command{
		Use:   "demo",
		Short: "Judge a built-in server, correct or with a fault",
		Long: "Run the real suite against a built-in server, in a process of its own. The server is correct unless --fault\n" +
			"switches on a fault, whose requirement then fails the run whatever its level.",
		Example: `  mcp-conform demo
  mcp-conform demo --list-faults
  mcp-conform demo --fault banner --report html=report.html`,
		Args: cobra.NoArgs,
	}
	command.Flags().StringVar(&name, "fault", "", "give the server the fault of this `NAME`")
	command.Flags().BoolVar(&list, "list-faults", false, "list the faults, and the requirement that each fails")
	_ = command.RegisterFlagCompletionFunc("fault", completeFaults) // the flag exists
	flags := config.AddFlags(command, suiteIDs, "revision", "only", "skip", "call-tools", "fail-on", "format", "report", "trace", "verbose")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if list {
			return listFaults()
		}
		quirk, err := findQuirk(name)
		if err != nil {
			return err
		}
		settings, err := flags.For(harness.Target{})
		if err != nil {
			return err
		}
		target, stop, err := startSpecimen(quirk)
		if err != nil {
			tell("The built-in server did not start: %v", err)
			return exitNoVerdict
		}
		defer stop()
		if quirk.NeedsToken {
			target.Header = http.Header{"Authorization": {"Bearer " + specimen.Token}}
		}
		if quirk.SignsIn {
			settings.OAuth.Login, settings.OAuth.Open, target.RejectTokens = true, specimen.Browse, []string{specimen.ExpiredToken}
		}
		settings.Servers[0].Target = target
		showQuirk(quirk, &settings.Options)
		if quirk.NeedsContract {
			if settings.Options.Contract, err = correctContract(command.Context()); err != nil {
				tell("The contract of the built-in server could not be recorded: %v", err)
				return exitNoVerdict
			}
		}
		rerun := func(_ app.Server, result *reports.Result, revision spec.Revision) string {
			return shellescape.QuoteCommand([]string{"mcp-conform", "demo", "--fault", name, "--only", result.ID, "--revision", string(cmp.Or(revision, spec.V20251125))})
		}
		return (&runner{Settings: settings, rerun: rerun}).run(command.Context())
	}
	return command
}

// correctContract is that of the built-in server without a fault.
func correctContract(ctx context.Context) (*contracts.Contract, error) {
	target, stop, err := startSpecimen(specimen.Quirk{})
	if err != nil {
		return nil, err
	}
	defer stop()
	return contract.Record(ctx, target)
}

func onlyFaults() []specimen.Quirk {
	return slices.DeleteFunc(faults.All(), func(quirk specimen.Quirk) bool { return quirk.Breaks == "" })
}

func listFaults() error {
	var rows [][]string
	for _, fault := range onlyFaults() {
		rows = append(rows, []string{fault.Name, fault.Breaks, fault.Summary})
	}
	var out display.Terminal
	out.Table("", rows)
	return writeStdout([]byte(out.String()))
}

func completeFaults(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, fault := range onlyFaults() {
		names = append(names, cobra.CompletionWithDesc(fault.Name, fault.Summary))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// findQuirk gives the correct server for the empty name.
func findQuirk(name string) (specimen.Quirk, error) {
	if name == "" {
		return specimen.Quirk{Transport: string(spec.Stdio)}, nil
	}
	for _, quirk := range faults.All() {
		if quirk.Name == name {
			return quirk, nil
		}
	}
	var names []string
	for _, fault := range onlyFaults() {
		names = append(names, fault.Name)
	}
	return specimen.Quirk{}, fmt.Errorf("no fault is named %q: there are %s; mcp-conform demo --list-faults shows them", name, display.Some(names, 4))
}

// showQuirk sets what the user has left open so that the quirk shows.
func showQuirk(quirk specimen.Quirk, options *harness.Options) {
	if quirk.Name != "" && len(options.Revisions) == 0 && !options.AllRevisions {
		options.Revisions = spec.Only(cmp.Or(spec.Revision(quirk.Revision), spec.V20251125))
	}
	if quirk.CallsTools {
		options.Calls.Tools = cmp.Or(options.Calls.Tools, harness.AllTools)
	}
	if quirk.Hangs {
		options.Timeout, options.StartupTimeout = 2*time.Second, 5*time.Second
	}
	if quirk.Breaks != "" && options.Gate.Level == "" && options.Gate.Also == nil {
		options.Gate.Also = spec.Selectors{quirk.Breaks}
	}
}
