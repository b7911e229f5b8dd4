package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init [URL | -- COMMAND [ARG...]]",
		Short: "Write a commented " + config.DefaultFile,
		Long:  "Write " + config.DefaultFile + " in the working folder, with every setting as a comment, and the server if you name one.",
		Example: `  mcp-conform init -- node server.js
  mcp-conform init http://localhost:3000/mcp`,
		RunE: func(command *cobra.Command, args []string) error {
			if existing := config.Existing(); existing != "" {
				return fmt.Errorf("%s exists already, and was left as it is", existing)
			}
			content, err := config.Template(args, command.ArgsLenAtDash())
			if err != nil {
				return err
			}
			if err := outfile.Write(config.DefaultFile, content); err != nil {
				return err
			}
			next := "Judge the server with: mcp-conform run"
			if len(args) == 0 {
				next = "Name your server in it, and judge that with: mcp-conform run"
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "Wrote %s. %s\n", config.DefaultFile, next)
			return err
		},
	}
}
