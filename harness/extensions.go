package harness

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness/internal/judge"
	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// extensionsNamed bounds the extensions that one notice names.
const extensionsNamed = 20

// noteUnjudgedExtensions names what the server declares and no requirement covers, so that a pass is not taken to include it.
func (e *engine) noteUnjudgedExtensions(runs []*revisionRun) {
	declared, judged := map[string]bool{}, map[string]bool{}
	for _, r := range runs {
		for id := range r.found.Server.Capabilities.Get("extensions").Members() {
			declared[id], judged[id] = true, judged[id] || e.ledger.covers(id, r.found.Server.Revision)
		}
	}
	var unknown []string
	for _, id := range slices.Sorted(maps.Keys(declared)) {
		switch extension, known := spec.FindExtension(func(x spec.Extension) bool { return x.ID == id }); {
		case judged[id]:
		case known:
			e.notices = append(e.notices, fmt.Sprintf("The extension %s was not judged: it is specified only for %s.", id, text.List(extension.Revisions, "and")))
		default:
			unknown = append(unknown, strconv.Quote(text.Clip(id, 100)))
		}
	}
	if len(unknown) > 0 {
		e.notices = append(e.notices, text.Printable(fmt.Sprintf("The server declares %s that mcp-conform does not know, and did not judge: %s.",
			display.Count(len(unknown), "extension"), display.Some(unknown, extensionsNamed))))
	}
}

// covers reports whether an extension has requirements in a revision: built-in ones, or the user's.
func (l *Ledger) covers(id string, revision spec.Revision) bool {
	extension, known := spec.FindExtension(func(x spec.Extension) bool { return x.ID == id })
	return (known && extension.ExistsIn(revision)) || slices.ContainsFunc(l.ledger.Requirements, func(r *judge.Requirement) bool {
		return strings.HasPrefix(r.Needs+".", "extensions."+id+".") && r.ExistsIn(revision)
	})
}
