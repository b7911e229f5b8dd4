// Package faults lists the specimen's quirks: faults that break one requirement each, and oddities that are legal.
package faults

import (
	"fmt"
	"slices"

	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/apps"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/calls"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/clientfeatures"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/core"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/features"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/hostile"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/release"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/schema"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/skills"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/tasksext"
	"github.com/mcp-conform/mcp-conform/internal/specimen/faults/web"
)

// All lists every fault and oddity.
func All() []specimen.Quirk {
	return slices.Concat(
		core.Quirks(), schema.Quirks(), features.Quirks(), web.Quirks(), calls.Quirks(), clientfeatures.Quirks(),
		apps.Quirks(), skills.Quirks(), tasksext.Quirks(), release.Quirks(),
	)
}

// New returns a specimen with the named quirks, which may also be hostile ones.
func New(names ...string) (*specimen.Server, error) {
	all := append(All(), hostile.Quirks()...)
	quirks := make([]specimen.Quirk, len(names))
	for n, name := range names {
		i := slices.IndexFunc(all, func(q specimen.Quirk) bool { return q.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("the specimen has no fault or oddity named %q", name)
		}
		quirks[n] = all[i]
	}
	return specimen.New(quirks...), nil
}
