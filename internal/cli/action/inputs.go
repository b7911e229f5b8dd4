package action

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/cli/config"
)

// inputs are those of action.yml.
type inputs struct {
	command, url, start, baseline, contract, args, workingDirectory string
}

// takeInputs also removes them from the environment, since they may hold secrets and the server inherits it.
func takeInputs() inputs {
	take := func(name string) string {
		name = "MCP_CONFORM_ACTION_" + name
		value := os.Getenv(name)
		_ = os.Unsetenv(name) // the name is valid
		return strings.TrimSpace(value)
	}
	return inputs{
		command: take("COMMAND"), url: take("URL"), start: take("START"),
		baseline: take("BASELINE"), contract: take("CONTRACT"), args: take("ARGS"), workingDirectory: take("WORKING_DIRECTORY"),
	}
}

// arguments returns those of mcp-conform run. Its errors quote no input, which may hold a secret.
func (in inputs) arguments() ([]string, error) {
	command, commandOK := config.Words(in.command)
	flags, flagsOK := config.Words(in.args)
	switch {
	case !commandOK:
		return nil, errors.New("the input command has an open quote, or one of ; & | < > ( ) outside quotes; no shell reads it, so ask for one with sh -c '…'")
	case !flagsOK:
		return nil, errors.New("the input args has an open quote, or one of ; & | < > ( ) outside quotes")
	case slices.Contains(command, `\`) || slices.Contains(flags, `\`):
		return nil, errors.New("the inputs command and args go on over line ends by themselves; remove the backslash")
	case slices.Contains(flags, "--"):
		return nil, errors.New("the input args takes only flags; give the server's command as the input command")
	case in.url != "" && in.command != "":
		return nil, errors.New("give either the input url or the input command; to launch the server of a URL, use the input start")
	case strings.HasPrefix(in.url, "-"):
		return nil, errors.New("the input url is not a URL; flags go in the input args")
	}

	var arguments []string
	if in.url != "" {
		arguments = append(arguments, in.url)
	}
	if in.start != "" {
		arguments = append(arguments, "--start="+in.start)
	}
	if in.baseline != "" {
		arguments = append(arguments, "--baseline="+in.baseline)
	}
	if in.contract != "" {
		arguments = append(arguments, "--contract="+in.contract)
	}
	arguments = append(arguments, flags...)
	if len(command) > 0 {
		arguments = append(append(arguments, "--"), command...)
	}
	return arguments, nil
}

// configuredReports returns the reports that only the configuration file asks for.
// Arguments that are wrong give none, and the run says what is wrong with them.
func configuredReports(arguments []string) []config.ReportFile {
	var command cobra.Command
	flags := config.AddFlags(&command, nil)
	if command.ParseFlags(arguments) != nil {
		return nil
	}
	flagged, flagsErr := flags.For(harness.Target{})
	all, err := flags.Load(command.Flags().Args(), command.ArgsLenAtDash())
	if flagsErr != nil || err != nil {
		return nil
	}
	return slices.DeleteFunc(all.Reports, func(file config.ReportFile) bool { return slices.Contains(flagged.Reports, file) })
}
