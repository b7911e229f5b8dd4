// Package contracts records what a server offers its callers, and says how a later version differs from that.
package contracts

import (
	"maps"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/display"
	"github.com/mcp-conform/mcp-conform/internal/text"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Contract is what one server offered when it was recorded. It is not changed by use.
type Contract struct {
	// Revisions are all that it spoke, oldest first.
	Revisions []spec.Revision
	// Surfaces has an entry for each revision that the recording run judged.
	Surfaces map[spec.Revision]*Surface
}

// Surface is what a server offers in one revision.
type Surface struct {
	// Capabilities are sorted, and written with dots, as in resources.subscribe.
	Capabilities []string
	Lists        map[List]Items
	// HasResources is set if the server listed any. They are data, so no more is kept of them.
	HasResources bool
}

// List is one of the lists that a contract holds, by its name in the file and in a list's result.
type List string

// The lists. Resources are data, which comes and goes, so a contract has only their templates.
const (
	Tools     List = "tools"
	Prompts   List = "prompts"
	Templates List = "resourceTemplates"
)

// Lists returns them all.
func Lists() []List { return []List{Tools, Prompts, Templates} }

// Method returns the request that gives the list.
func (l List) Method() spec.Method {
	return spec.MethodNamed(map[List]string{Tools: "tools/list", Prompts: "prompts/list", Templates: "resources/templates/list"}[l])
}

// Noun names one item.
func (l List) Noun() string {
	return map[List]string{Tools: "tool", Prompts: "prompt", Templates: "resource template"}[l]
}

// Recorded lists the revisions that have a surface, oldest first.
func (c *Contract) Recorded() []spec.Revision { return slices.Sorted(maps.Keys(c.Surfaces)) }

// For returns the newest surface that was recorded in a revision or before it, and the revision that it is from.
// It is nil where all are later, since a server may offer less to an older client.
func (c *Contract) For(revision spec.Revision) (*Surface, spec.Revision) {
	for _, recorded := range slices.Backward(c.Recorded()) {
		if recorded <= revision {
			return c.Surfaces[recorded], recorded
		}
	}
	return nil, ""
}

// String counts what the contract holds.
func (c *Contract) String() string {
	var counts []string
	for _, list := range Lists() {
		all := Items{}
		for _, surface := range c.Surfaces {
			maps.Copy(all, surface.Lists[list])
		}
		if len(all) > 0 || list == Tools {
			counts = append(counts, display.Count(len(all), list.Noun()))
		}
	}
	return text.List(append(counts, display.Count(len(c.Revisions), "revision")), "and")
}
