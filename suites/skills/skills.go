// Package skills checks the Skills extension: the entries of skills, their files and their directories.
package skills

import (
	_ "embed"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/shape"
)

//go:embed schema.json
var schemaFile []byte

var schemas = shape.Of(spec.Skills, schemaFile)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part { return []harness.Part{survey, internalErrors} }

// survey is one scenario, since each step goes by the entries that the one before has found.
var survey = &harness.Scenario{
	Name:      "skills",
	Sends:     "skills/list, through every page. Then skills/get, resources/read and resources/directory/read, for as many skills, files and directories as --sample.",
	NotSeen:   "The server showed no skill that this applies to.",
	Revisions: spec.Skills.Revisions,
	Needs:     spec.Skills.Capability(),
	Judges:    slices.Concat(listChecks, entryChecks, fileChecks, directoryChecks),
	Run: func(c *harness.Conn) {
		s := &surveyor{Conn: c, entries: map[string]entry{}}
		c.For(resourcesDeclared).That(c.Declares("resources"), c.Server().Capabilities, "The server declares %s, but not resources.", spec.Skills.ID)
		s.list()
		sampled := s.getSample()
		s.getUnknown()
		if c.Declares("resources") {
			s.readFiles(sampled)
			s.readDirectories(sampled)
			s.judgeCompleteness(sampled)
		}
	},
}
