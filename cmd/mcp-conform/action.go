package main

import (
	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/internal/cli/action"
)

// actionCommand is what action.yml runs. It is part of this binary, so that a release holds all that the Action needs.
func actionCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "github-action",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return exitCode(action.Run()) },
	}
}
