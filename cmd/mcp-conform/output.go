package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/reports"
)

// checkOutputs refuses a path that cannot be written, or whose file the run reads or writes for another purpose.
func (r *runner) checkOutputs() error {
	inputs := r.Inputs()
	var outputs []string
	for _, report := range r.Reports {
		outputs = append(outputs, report.Path)
	}
	outputs = append(outputs, r.Trace)
	for i, path := range outputs {
		isSame := func(other string) bool { return other != "" && outfile.Same(path, other) }
		switch {
		case path == "", path == os.DevNull:
			continue
		case slices.ContainsFunc(inputs, isSame):
			return fmt.Errorf("cannot write %s: the run reads it", path)
		case slices.ContainsFunc(outputs[:i], isSame):
			return fmt.Errorf("cannot write %s: it is named for two outputs", path)
		}
		if err := outfile.Check(path); err != nil {
			return err
		}
	}
	if r.UpdateContract {
		if r.Baseline != "" && outfile.Same(r.Contract, r.Baseline) {
			return fmt.Errorf("cannot write %s: it is named for the contract and the baseline", r.Contract)
		}
		if err := outfile.Check(r.Contract); err != nil {
			return err
		}
	}
	if r.UpdateBaseline {
		return outfile.Check(r.Baseline)
	}
	return nil
}

// identity is the same for all ways of naming a file.
func identity(path string) string {
	resolved, _ := filepath.EvalSymlinks(path) // "" for a file that is yet to be made
	absolute, _ := filepath.Abs(cmp.Or(resolved, path))
	return absolute
}

// publish writes every report that it can. Files come first, since standard output may block or be closed.
func (r *runner) publish(report *reports.Report) error {
	style := reports.Style{Verbose: r.Verbose, Table: r.Options.AllRevisions, SourceFile: sourceFile(r.Sources())}
	emit := func(format reports.Format, write func([]byte) error) error {
		var out bytes.Buffer
		if err := report.Write(&out, format, style); err != nil {
			return err
		}
		return write(out.Bytes())
	}
	var errs []error
	for _, file := range r.Reports {
		errs = append(errs, emit(file.Format, func(data []byte) error { return outfile.Write(file.Path, data) }))
	}
	if summary := os.Getenv("GITHUB_STEP_SUMMARY"); r.onActions && summary != "" {
		// Nobody asked for the summary, so its failure is not the run's.
		if err := emit(reports.Markdown, func(data []byte) error { return outfile.Append(summary, append(data, '\n')) }); err != nil {
			tell("No job summary: %v", err)
		}
	}

	style.Color = useColor(os.Stdout)
	errs = append(errs, emit(r.Format, writeStdout))
	if r.Format != reports.Text {
		for _, obstacle := range slices.Concat(report.Problems, report.Reasons, report.Notices) {
			tell("%s", obstacle)
		}
	}
	if r.onActions && r.Format != reports.GitHub {
		// The runner takes commands from both streams.
		log := os.Stderr
		if r.Format == reports.Text {
			log = os.Stdout
		}
		_ = report.Write(log, reports.GitHub, style) // a closed log loses nothing that the reports do not have
	}
	return errors.Join(errs...)
}

// writeStdout does not mind a reader that has seen enough, as head has.
func writeStdout(data []byte) error {
	if _, err := os.Stdout.Write(data); err != nil && !errors.Is(err, syscall.EPIPE) {
		return fmt.Errorf("cannot write to standard output: %w", userfile.Cause(err))
	}
	return nil
}

// sourceFile picks the first of the paths that is a file of the repository, for code scanning to show findings at.
func sourceFile(paths []string) string {
	root := identity(cmp.Or(os.Getenv("GITHUB_WORKSPACE"), "."))
	for _, path := range paths {
		relative, err := filepath.Rel(root, identity(path))
		if info, missing := os.Stat(path); err == nil && missing == nil && info.Mode().IsRegular() && filepath.IsLocal(relative) {
			return relative
		}
	}
	return ""
}
