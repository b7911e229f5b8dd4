package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/cli/catalog"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func explainCommand() *cobra.Command {
	var named string
	command := &cobra.Command{
		Use:     "explain [flags] ID",
		Short:   "Explain a requirement: the rule, what is sent, what passes, and the fix",
		Example: "  mcp-conform explain lifecycle/unknown-version",
		Args:    cobra.ExactArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return catalogIDs(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			ledger, err := suites.Catalog()
			if err != nil {
				return err
			}
			explanation, err := explain(ledger, args[0], named)
			if err == nil {
				_, err = io.WriteString(command.OutOrStdout(), explanation)
			}
			return err
		},
	}
	command.Flags().StringVar(&named, "revision", "", "link to this `revision` (default: the newest that has the requirement)")
	return command
}

func explain(ledger *harness.Ledger, id, named string) (string, error) {
	if !slices.Contains(ledger.IDs(), id) {
		_, name, _ := strings.Cut(id, "/")
		near := slices.DeleteFunc(ledger.IDs(), func(known string) bool {
			return !strings.Contains(known, id) && (name == "" || !strings.Contains(known, name))
		})
		if len(near) == 0 || len(near) > 5 {
			return "", fmt.Errorf("no requirement has the id %q; mcp-conform list shows them", id)
		}
		return "", fmt.Errorf("no requirement has the id %q; did you mean %s?", id, text.List(near, "or"))
	}
	filter := catalog.Filter{Selectors: spec.Selectors{id}}
	revisions := catalog.Select(ledger, filter)[0].Revisions
	revision := slices.Max(revisions)
	if named != "" {
		var err error
		if revision, err = spec.ParseRevision(named); err != nil {
			return "", err
		}
		if !slices.Contains(revisions, revision) {
			return "", fmt.Errorf("%s is not part of %s, only of %s", id, revision, text.List(revisions, "and"))
		}
	}
	filter.Revisions = spec.Only(revision)
	return catalog.Explain(catalog.Select(ledger, filter)[0], revision), nil
}
