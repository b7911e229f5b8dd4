package catalog

import (
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/spec"
)

const preface = "# Requirements\n\n" +
	"<!-- Generated: go run ./cmd/mcp-conform list --format markdown > docs/requirements.md -->\n\n" +
	"The ledger of what binds a server and, in the area [client](#client), a [recorded client](recording.md#judging-the-client).\n" +
	"A requirement may stand for several sentences of the specification, and all sentences\n" +
	"on the shape of a message rest on the schemas. `mcp-conform explain ID` gives its sections, what is sent, what passes and the\n" +
	"fix. What no client can observe is listed too, with the reason. The levels are model-labelled from the specification's text.\n\n" +
	"## Coverage\n\nRequirements that are checked, out of those listed. The rows for revisions leave out the extensions and the client.\n\n"

var cellText = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "_", `\_`, "$", `\$`)

// Markdown gives the manual's page on the entries.
func Markdown(entries []Entry) string {
	var out strings.Builder
	out.WriteString(preface + "| Revision or extension | must | should | advice |\n|---|---|---|---|\n")
	for _, revision := range spec.Revisions() {
		writeCoverage(&out, string(revision), entries, func(e Entry) spec.Level {
			if e.Extension != "" || spec.Area(e.ID) == string(spec.ClientSide) {
				return ""
			}
			return e.Levels[revision]
		})
	}
	for _, extension := range spec.Extensions() {
		if extension.Area == "" {
			continue
		}
		writeCoverage(&out, fmt.Sprintf("[%s](#%s)", extension.Name, extension.Area), entries, func(e Entry) spec.Level {
			if e.Extension != extension.ID {
				return ""
			}
			return e.Level
		})
	}

	var area string
	for _, entry := range entries {
		if spec.Area(entry.ID) != area {
			area = spec.Area(entry.ID)
			fmt.Fprintf(&out, "\n## %s\n\n", area)
			if extension := extensionOf(entry.ID); extension.ID != "" {
				fmt.Fprintf(&out, "The [%s extension](%s), `%s`.\n\n", extension.Name, extension.Document, extension.ID)
			}
			out.WriteString("| Id | Level | Rule |\n|---|---|---|\n")
		}
		level, rule := strings.Join(entry.levelSpans(), "; "), cellText.Replace(entry.Rule)
		if len(entry.Transports) < 2 || entry.Transports[0] != spec.Stdio {
			level += " (" + join(entry.Transports) + ")"
		}
		if !entry.Checked {
			rule += " **Not checked:** " + cellText.Replace(entry.Reason)
		}
		fmt.Fprintf(&out, "| [`%s`](%s) | %s | %s |\n", entry.ID, entry.Spec, level, rule)
	}
	return out.String()
}

// writeCoverage writes one row. levelOf returns "" for an entry that the row leaves out.
func writeCoverage(out *strings.Builder, title string, entries []Entry, levelOf func(Entry) spec.Level) {
	listed, checked := map[spec.Level]int{}, map[spec.Level]int{}
	for _, entry := range entries {
		if listed[levelOf(entry)]++; entry.Checked {
			checked[levelOf(entry)]++
		}
	}
	fmt.Fprintf(out, "| %s |", title)
	for _, level := range spec.Levels() {
		fmt.Fprintf(out, " %d of %d |", checked[level], listed[level])
	}
	out.WriteString("\n")
}
