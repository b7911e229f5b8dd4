// Package display lays out untrusted text for terminals, logs, Markdown and web pages, so that it stays text.
package display

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/mcp-conform/mcp-conform/internal/text"
)

// CI runners take commands from a job's log: GitHub's from a line that starts with :: or holds ##[,
// others from ##vso[ and its like. Their comparisons may pass over combining marks.
var (
	leadingCommand = regexp.MustCompile(`(?m)^([\t\pZ\pM]*:\pM*):`)
	inlineCommand  = regexp.MustCompile(`(#\pM*#[\w\pM]*)\[`)
	trustedLink    = regexp.MustCompile(`^https://((modelcontextprotocol\.io|www\.jsonrpc\.org)/[\w./#-]*|github\.com/modelcontextprotocol/[\w-]+/blob/main(/[\w-]+)+\.mdx?(#[\w-]+)?)$`)
)

// Defuse breaks up whatever a CI runner would take for a command.
func Defuse(output string) string {
	if strings.Contains(output, "#") {
		output = inlineCommand.ReplaceAllString(output, `$1\[`)
	}
	return leadingCommand.ReplaceAllString(output, `$1\:`)
}

// Emit writes finished output, defused.
func Emit(w io.Writer, output string) error {
	_, err := io.WriteString(w, Defuse(output))
	return err
}

// Link returns the address if it leads to a specification, and otherwise "": any other is shown as text.
func Link(address string) string { return trustedLink.FindString(address) }

// Count words a number of things: "1 note", "2 notes".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Some lists the first few names and counts the rest.
func Some(names []string, limit int) string {
	if len(names) <= limit {
		return text.List(names, "and")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
