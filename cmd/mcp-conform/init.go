package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
)

func initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init [flags] [URL | -- COMMAND [ARG...]]",
		Short: "Write a commented " + config.DefaultFile,
		Long:  "Write " + config.DefaultFile + " in the working folder, with the server and the files that you name, and every other setting as a comment.",
		Example: `  mcp-conform init -- node server.js
  mcp-conform init --contract ` + config.DefaultContract + ` http://localhost:3000/mcp`,
	}
	flags := config.AddFlags(command, nil, "start", "contract", "baseline")
	command.RunE = func(command *cobra.Command, args []string) error {
		if existing := config.Existing(); existing != "" {
			return fmt.Errorf("%s exists already, and was left as it is", existing)
		}
		content, err := flags.Template(args, command.ArgsLenAtDash())
		if err != nil {
			return err
		}
		settings, err := flags.For(harness.Target{})
		if err != nil {
			return err
		}
		if err := outfile.Write(config.DefaultFile, content); err != nil {
			return err
		}
		next := "Judge the server with"
		if len(args) == 0 {
			next = "Name your server in it, and judge that with"
		}
		_, err = fmt.Fprintf(command.OutOrStdout(), "Wrote %s. %s: mcp-conform run%s%s\n", config.DefaultFile, next,
			ifMissing(settings.Contract, " --update-contract"), ifMissing(settings.Baseline, " --update-baseline"))
		return err
	}
	return command
}

// ifMissing returns the flag that creates a file which was named and does not exist.
func ifMissing(path, flag string) string {
	if _, err := os.Stat(path); path == "" || err == nil {
		return ""
	}
	return flag
}
