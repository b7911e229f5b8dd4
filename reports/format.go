package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
)

// Format names a way of rendering a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	JUnit    Format = "junit"
	SARIF    Format = "sarif"
	Markdown Format = "markdown"
	HTML     Format = "html"
	Badge    Format = "badge"  // an SVG image
	GitHub   Format = "github" // annotations, as workflow commands of GitHub Actions
)

// Formats lists every format.
func Formats() []Format { return []Format{Text, JSON, JUnit, SARIF, Markdown, HTML, Badge, GitHub} }

// ParseFormat reads the name of a format.
func ParseFormat(name string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimSpace(name)))
	if !slices.Contains(Formats(), format) {
		return "", unknownFormat(name)
	}
	return format, nil
}

func unknownFormat(name string) error {
	return fmt.Errorf("unknown format %q: use %s", name, text.List(Formats(), "or"))
}

// Style adjusts how a report is rendered.
type Style struct {
	Color   bool // text only
	Verbose bool // text only: show every finding in full, list every result, and cut nothing short
	Table   bool // text only: a table of revisions by area, even for one or two revisions
	// SourceFile is the file that SARIF results and annotations are located in, relative to the repository's root.
	SourceFile string
}

// Write renders the report. Whatever its strings hold stays text.
func (r *Report) Write(w io.Writer, format Format, style Style) error {
	switch format {
	case JSON:
		return writeJSON(w, r)
	case Text:
		return display.Emit(w, renderText(digestOf(r), style))
	case JUnit:
		return writeJUnit(w, digestOf(r))
	case SARIF:
		return writeSARIF(w, digestOf(r), style)
	case Markdown:
		return display.Emit(w, renderMarkdown(digestOf(r)))
	case HTML:
		return writeHTML(w, digestOf(r))
	case Badge:
		return display.Emit(w, renderBadge(digestOf(r)))
	case GitHub:
		_, err := io.WriteString(w, renderAnnotations(digestOf(r), style))
		return err
	}
	return unknownFormat(string(format))
}

// unsafeInJSON finds what encoding/json leaves as it is, though a terminal or a CI runner would act on it.
var unsafeInJSON = regexp.MustCompile(`[\x{7f}-\x{9f}\p{Cf}]|#\pM*#`)

func writeJSON(w io.Writer, value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := io.WriteString(w, unsafeInJSON.ReplaceAllStringFunc(out.String(), func(found string) (escaped string) {
		for _, unit := range utf16.Encode([]rune(found)) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	}))
	return err
}
