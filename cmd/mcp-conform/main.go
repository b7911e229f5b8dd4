// Command mcp-conform judges whether an MCP server follows the protocol.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/internal/buildinfo"
	"github.com/mcp-conform/mcp-conform/reports"
)

// exitCode is an error that has been reported already, and only sets the exit code.
type exitCode int

const (
	exitFailed    exitCode = 1
	exitUsage     exitCode = 2
	exitNoVerdict exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func exitFor(verdict reports.Verdict) error {
	return map[reports.Verdict]error{reports.VerdictFail: exitFailed, reports.VerdictError: exitNoVerdict}[verdict]
}

func main() {
	log.SetOutput(io.Discard) // net/http logs a server's stray bytes there
	os.Exit(int(execute(rootCommand())))
}

func execute(root *cobra.Command) (code exitCode) {
	defer func() {
		if failure := recover(); failure != nil {
			tell("internal error, which says nothing of the server; please report it: %v", failure)
			_, _ = os.Stderr.Write(debug.Stack())
			code = exitNoVerdict
		}
	}()
	if err := root.Execute(); err != nil && !errors.As(err, &code) {
		tell("%v", err)
		return exitUsage
	}
	return code
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "mcp-conform",
		Short: "Judge whether an MCP server follows the protocol",
		Example: `  mcp-conform run -- node server.js
  mcp-conform run http://localhost:3000/mcp
  mcp-conform demo --fault banner`,
		Version:       versionText(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("mcp-conform {{.Version}}\n")
	root.Flags().Bool("version", false, "print the version") // without -v, which is verbose elsewhere
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(runCommand(), recordCommand(), judgeCommand(), demoCommand(), initCommand(), listCommand(), explainCommand(), diffCommand(), matrixCommand(), versionCommand(), specimenCommand(), actionCommand())
	return root
}

func versionText() string {
	return fmt.Sprintf("%s (%s, %s/%s)", buildinfo.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(command.OutOrStdout(), "mcp-conform", versionText())
			return err
		},
	}
}
