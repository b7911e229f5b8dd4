package catalog

import (
	"fmt"
	"strings"

	"github.com/mcp-conform/mcp-conform/spec"
)

const preface = "# Requirements\n\n" +
	"<!-- Generated: go run ./cmd/mcp-conform list --format markdown > docs/requirements.md -->\n\n" +
	"The ledger of what binds a server. A requirement may stand for several sentences of the specification, and all sentences\n" +
	"on the shape of a message rest on the schemas. `mcp-conform explain ID` gives its sections, what is sent, what passes and the\n" +
	"fix. What no client can observe is listed too, with the reason. The levels are model-labelled from the specification's text.\n\n" +
	"## Coverage\n\nRequirements that are checked, out of those listed.\n\n"

var cellText = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`, "_", `\_`, "$", `\$`)

// Markdown gives the manual's page on the entries.
func Markdown(entries []Entry) string {
	var out strings.Builder
	out.WriteString(preface + "| Revision | must | should | advice |\n|---|---|---|---|\n")
	for _, revision := range spec.Revisions() {
		fmt.Fprintf(&out, "| %s |", revision)
		for _, level := range spec.Levels() {
			listed, checked := 0, 0
			for _, entry := range entries {
				if entry.Levels[revision] == level {
					listed++
					if entry.Checked {
						checked++
					}
				}
			}
			fmt.Fprintf(&out, " %d of %d |", checked, listed)
		}
		out.WriteString("\n")
	}

	var area string
	for _, entry := range entries {
		if spec.Area(entry.ID) != area {
			area = spec.Area(entry.ID)
			fmt.Fprintf(&out, "\n## %s\n\n| Id | Level | Rule |\n|---|---|---|\n", area)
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
