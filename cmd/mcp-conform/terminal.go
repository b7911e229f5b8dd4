package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/mcp-conform/mcp-conform/internal/cli/config"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// isTerminal reports whether a file is a terminal that takes escape sequences.
func isTerminal(file *os.File) bool {
	if !term.IsTerminal(file.Fd()) || os.Getenv("TERM") == "dumb" {
		return false
	}
	lipgloss.EnableLegacyWindowsANSI(file)
	return true
}

// useColor reports whether output to a file is coloured.
func useColor(file *os.File) bool { return os.Getenv("NO_COLOR") == "" && isTerminal(file) }

// tell writes a message to standard error, as plain text whatever it quotes.
func tell(format string, args ...any) {
	lines := strings.Split(strings.TrimRight(fmt.Sprintf(format, args...), "\n"), "\n")
	for i, line := range lines {
		lines[i] = text.Printable(strings.ReplaceAll(line, "\t", "  "))
	}
	_ = display.Emit(os.Stderr, "mcp-conform: "+strings.Join(lines, "\n")+"\n") // there is nowhere else to complain
}

// progress shows how far a run is: in one line that a terminal rewrites, and in a log by one line at the start, and more while tools are called.
type progress struct {
	live   bool
	server string
	shown  time.Time // the latest call
}

func newProgress(settings *config.Settings) *progress {
	p := &progress{live: isTerminal(os.Stderr), shown: time.Now()}
	var source string
	if settings.File != "" {
		source = ", with the settings in " + settings.File
	}
	if !p.live || source != "" {
		target := settings.Target()
		if len(settings.Servers) > 1 {
			target = display.Count(len(settings.Servers), "server") + " of " + target
		}
		tell("Judging %s%s", target, source)
	}
	return p
}

func (p *progress) begin(alias string) {
	if p.server = ""; alias != "" {
		p.server = text.Printable(alias) + ": "
	}
	p.show(p.server + "waiting for the server…")
}

func (p *progress) step(revision spec.Revision, done, total int) {
	const width = 20
	filled := min(width*done/max(total, 1), width)
	p.show(fmt.Sprintf("%s%s  %s%s  %d of %d scenarios", p.server, revision, strings.Repeat("█", filled), strings.Repeat("░", width-filled), done, total))
}

// call shows that tools are being explored: ten times a second on a terminal, and every half minute in a log.
func (p *progress) call(revision spec.Revision, tool string, calls int) {
	line := fmt.Sprintf("%s%s  call %d: %s", p.server, revision, calls, text.Printable(text.Clip(tool, 80)))
	switch since := time.Since(p.shown); {
	case p.live && since > 100*time.Millisecond:
		p.show(line)
	case since > 30*time.Second:
		tell("%s", line)
	default:
		return
	}
	p.shown = time.Now()
}

func (p *progress) end() { p.show("") }

func (p *progress) show(line string) {
	if !p.live {
		return
	}
	// A line that wraps could not be rewritten.
	if columns, _, err := term.GetSize(os.Stderr.Fd()); err == nil && columns > 1 {
		line = ansi.Truncate(line, columns-1, "")
	}
	fmt.Fprint(os.Stderr, "\r"+line+ansi.EraseLineRight)
}
