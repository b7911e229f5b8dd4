// Package action is the last step of the GitHub Action: it turns the inputs into a run of mcp-conform, and the run into outputs.
package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/internal/cli/outfile"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/proctree"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/reports"
)

// The exit codes are those of mcp-conform.
const (
	exitPassed = iota
	exitFailed
	exitUsage
	exitNoVerdict
)

var reportNames = map[reports.Format]string{
	reports.JSON: "report.json", reports.JUnit: "junit.xml", reports.SARIF: "report.sarif",
	reports.Markdown: "report.md", reports.HTML: "report.html", reports.Badge: "badge.svg",
}

// Run takes the inputs from the environment, and returns the exit code of the step.
func Run() int {
	code, reportDir, err := judge(takeInputs())
	if err != nil {
		annotate(err)
	}
	if err := outfile.Append(os.Getenv("GITHUB_OUTPUT"), outputs(code, reportDir)); err != nil {
		annotate(err)
		code = cmp.Or(code, exitNoVerdict)
	}
	return code
}

// judge returns the exit code, and the folder of the reports if there are any.
func judge(in inputs) (code int, reportDir string, err error) {
	arguments, err := in.arguments()
	if err != nil {
		return exitUsage, "", err
	}
	if err := os.Chdir(cmp.Or(in.workingDirectory, ".")); err != nil {
		return exitUsage, "", fmt.Errorf("the input working-directory: %w", err)
	}
	// A folder for each use, so that a later step neither replaces these reports nor is credited with them.
	if reportDir, err = os.MkdirTemp(os.Getenv("RUNNER_TEMP"), "mcp-conform-reports-"); err != nil {
		return exitNoVerdict, "", err
	}

	// A flag replaces the file's report of the same format, so those are asked for again.
	files := configuredReports(arguments)
	for format, name := range reportNames {
		files = append(files, config.ReportFile{Format: format, Path: filepath.Join(reportDir, name)})
	}
	command := []string{"run"}
	for _, file := range files {
		command = append(command, fmt.Sprintf("--report=%s=%s", file.Format, file.Path))
	}

	code, err = conform(append(command, arguments...))
	switch {
	case exists(filepath.Join(reportDir, reportNames[reports.JSON])):
		return code, reportDir, err
	case code == exitPassed: // as after --help
		return exitUsage, "", errors.New("no server was judged; check the input args")
	case code == exitUsage:
		return code, "", errors.New("the inputs or the configuration are wrong; the log of this step says how")
	}
	return code, "", err
}

// conform runs mcp-conform. If the job is cancelled, it still gets to stop the server and write its reports.
func conform(arguments []string) (code int, err error) {
	self, err := os.Executable()
	if err != nil {
		return exitNoVerdict, err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd := exec.CommandContext(ctx, self, arguments...)
	cmd.Dir = "." // which sets PWD
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	proctree.Interruptible(cmd)
	cmd.Cancel = func() error { return proctree.Interrupt(cmd.Process) }
	if err := cmd.Run(); cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return exitNoVerdict, fmt.Errorf("mcp-conform did not finish: %w", err)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// outputs holds nothing that an input or a server chose, so no value can add a line.
func outputs(code int, reportDir string) []byte {
	verdict := map[int]reports.Verdict{exitPassed: reports.VerdictPass, exitFailed: reports.VerdictFail}[code]
	lines := fmt.Appendf(nil, "verdict=%s\n", cmp.Or(verdict, reports.VerdictError))
	if reportDir == "" {
		return lines
	}
	lines = fmt.Appendf(lines, "report-directory=%s\n", reportDir)
	for format, name := range reportNames {
		if path := filepath.Join(reportDir, name); exists(path) {
			lines = fmt.Appendf(lines, "%s-report=%s\n", format, path)
		}
	}
	return lines
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func annotate(err error) {
	fmt.Println("::error title=mcp-conform::" + strings.ReplaceAll(display.Defuse(text.Printable(err.Error())), "%", "%25"))
}
