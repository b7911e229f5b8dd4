package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/internal/cli/catalog"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func listCommand() *cobra.Command {
	var revisions, transports, levels, areas []string
	var format string
	command := &cobra.Command{
		Use:     "list [flags] [SELECTOR...]",
		Short:   "List the requirements, checked or not",
		Example: "  mcp-conform list --revision 2025-11-25 --level must --transport stdio\n  mcp-conform list --format json lifecycle 'tools/*name*'",
		RunE: func(command *cobra.Command, selectors []string) error {
			filter := catalog.Filter{Selectors: append(areas, selectors...)}
			if slices.Contains(revisions, "all") {
				revisions = nil
			}
			ledger, err := suites.Catalog()
			err = errors.Join(err, parseEach(revisions, spec.ParseRevision, &filter.Revisions),
				parseEach(transports, spec.ParseTransport, &filter.Transports), parseEach(levels, spec.ParseLevel, &filter.Levels))
			if err != nil {
				return err
			}
			if unmatched := filter.Selectors.Unmatched(ledger.IDs()); len(unmatched) > 0 {
				return fmt.Errorf("%q matches no requirement; mcp-conform list shows the ids and areas", unmatched[0])
			}
			return writeList(command.OutOrStdout(), catalog.Select(ledger, filter), format)
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&revisions, "revision", nil, "only those of these `revisions`")
	flags.StringSliceVar(&transports, "transport", nil, "only those of these `transports`: stdio, http, sse")
	flags.StringSliceVar(&areas, "area", nil, "only those of these `areas`")
	flags.StringSliceVar(&levels, "level", nil, "only those of these `levels`: must, should, advice")
	flags.StringVar(&format, "format", "text", "`format` of the list: text, json or markdown")
	return command
}

func parseEach[T any](texts []string, parse func(string) (T, error), into *[]T) error {
	for _, text := range texts {
		value, err := parse(text)
		if err != nil {
			return err
		}
		*into = append(*into, value)
	}
	return nil
}

func writeList(out io.Writer, entries []catalog.Entry, format string) (err error) {
	switch format {
	case "text":
		_, err = io.WriteString(out, catalog.List(entries))
	case "markdown":
		_, err = io.WriteString(out, catalog.Markdown(entries))
	case "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(map[string][]catalog.Entry{"requirements": entries})
	default:
		err = fmt.Errorf("unknown format %q: use one of text, json, markdown", format)
	}
	return err
}
