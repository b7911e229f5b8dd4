// Package app takes a run from what the user gave to a gated report: it assembles the checks, launches a server,
// signs in and runs the suite. The binary and conformtest both go through it.
package app

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/customschema"
	"github.com/mcp-conform/mcp-conform/internal/scenario"
	"github.com/mcp-conform/mcp-conform/internal/userfile"
	"github.com/mcp-conform/mcp-conform/suites"
)

// Additions are what a user adds to the built-in requirements.
type Additions struct {
	// Scenarios are files or directories. The calls in them are allowed only if ScenariosMayCall.
	Scenarios        []string
	ScenariosMayCall bool
	// Schema is the path of a schema.json, or "".
	Schema string
	Checks []*harness.Check
}

// Suite is what servers are judged by.
type Suite struct {
	*harness.Ledger
	// Scripted holds the checks that were made from scenario files.
	Scripted []*harness.Check
}

// Assemble reads the user's files. It does not look at any server.
func Assemble(additions Additions) (*Suite, error) {
	builtIn, err := suites.Ledger()
	if err != nil {
		return nil, err
	}
	scripted, err := scenario.Load(builtIn.IDs(), additions.Scenarios...)
	if err != nil {
		return nil, err
	}
	for _, check := range scripted {
		check.NamesTools = check.NamesTools && additions.ScenariosMayCall
	}
	checks := slices.Concat(scripted, additions.Checks)
	if additions.Schema != "" {
		data, err := userfile.Read(additions.Schema)
		if err != nil {
			return nil, err
		}
		check, err := customschema.Check(additions.Schema, data)
		if err != nil {
			return nil, err
		}
		checks = append(checks, check)
	}
	ledger, err := suites.Ledger(checks...)
	return &Suite{ledger, scripted}, err
}
