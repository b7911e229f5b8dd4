package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-conform/mcp-conform/internal/cli/matrix"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

func matrixCommand() *cobra.Command {
	var formatName string
	var revisions []string
	formats := text.List(matrix.Formats(), "or")
	command := &cobra.Command{
		Use:   "matrix REPORT...",
		Short: "Merge JSON reports into a table of requirements by implementation",
		Long: "Merge JSON reports into a table of requirements by implementation, with the rows where they differ first.\n\n" +
			"A folder stands for every .json file below it.",
		RunE: func(_ *cobra.Command, args []string) error {
			format, err := reports.ParseFormat(formatName)
			if err != nil || !slices.Contains(matrix.Formats(), format) {
				return fmt.Errorf("--format: a matrix is written as %s, not %q", formats, formatName)
			}
			var table matrix.Table
			if err := parseEach(revisions, spec.ParseRevision, &table.Revisions); err != nil {
				return fmt.Errorf("--revision: %w", err)
			}
			paths, err := matrixFiles(args)
			if err != nil {
				return err
			}
			for _, path := range paths {
				report, err := readReportFile(path)
				if err != nil {
					return err
				}
				table.Add(path, report)
			}
			return table.Write(os.Stdout, format, useColor(os.Stdout))
		},
	}
	command.Flags().StringVar(&formatName, "format", string(reports.Text), "`format` of the table: "+formats)
	command.Flags().StringSliceVar(&revisions, "revision", nil, "compare only these `revisions`")
	return command
}

// matrixFiles replaces each folder with the JSON files below it.
func matrixFiles(args []string) ([]string, error) {
	if len(args) == 0 {
		return nil, errors.New("matrix takes JSON reports, or folders of them; write one with run --report json=FILE")
	}
	var paths []string
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		earlier := len(paths)
		err := fs.WalkDir(os.DirFS(arg), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".json") {
				paths = append(paths, filepath.Join(arg, path))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", arg, err)
		}
		if len(paths) == earlier {
			return nil, fmt.Errorf("%s: the folder has no .json file", arg)
		}
	}
	return paths, nil
}
