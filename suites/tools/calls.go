package tools

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/toolcall"
)

var callArgumentsValidated = &harness.Check{
	ID:         "tools/arguments-validated",
	Level:      spec.Must,
	Needs:      "tools",
	CallsTools: true,
	Section:    "server/tools#security-considerations",
	Rule:       "A tool does not accept arguments that break its input schema.",
	Sends:      "Each allowed tool's valid arguments and, if they succeed, the same with a required one of the wrong type, and then without it.",
	Passes:     "A result with isError, or a JSON-RPC error.",
	Fix:        "Validate the arguments against inputSchema before the tool runs, and report what is wrong in a result with isError.",
	NotSeen:    "No tool that succeeded has a required argument that could be made invalid.",
}

// callPlainClient declares nothing, but listens as clients do.
var callPlainClient = &harness.Client{}

var callMalformed = &harness.Check{
	ID:        "tools/malformed-call-refused",
	Level:     spec.Advice,
	Revisions: spec.Since(spec.V20251125),
	Needs:     "tools",
	Section:   "server/tools#error-handling",
	Rule:      "A tools/call that breaks the shape of the request gets a protocol error, not a tool result.",
	Sends:     "tools/call without a name, if every listed tool is read-only or may be called.",
	Passes:    "A JSON-RPC error, or an HTTP status from 400 to 499.",
	Fix:       "Check the request's params before looking for the tool, and answer with error -32602.",
	Start:     harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.List("tools/list")
		c.Expect(c.Call("tools/call", harness.Object{"arguments": harness.Object{}}, harness.Breaking("tools/call names a tool"))).To(harness.BeRefused())
	},
}

// toolCalls makes every ordinary call. Its verdicts on tools that did not succeed are what tells the user to supply arguments.
var toolCalls = &harness.Scenario{
	Name:         "tool calls",
	Sends:        "Valid arguments for each allowed tool: first until a call succeeds, and then with one change at a time.",
	Needs:        "tools",
	CallsTools:   true,
	RetriesCalls: true,
	Start:        harness.Own,
	Client:       callPlainClient,
	Run:          callTools,
	Judges: slices.Concat([]*harness.Check{
		callArgumentsValidated, callErrorsInResult, callArgumentErrorsInResult, toolcall.OutputMatches, callErrorOutputMatches, callListChangeAnnounced,
		cancellationNoResponse, cancellationStopsWork, cancellationRace, nameHeaderMatches, resumesOwnStream, progressTokenAccepted,
		noCrash, linksReadable, callsKeptApart, pingDuringCall, resourcesNoCrash, promptsNoCrash,
	}, paramHeaderChecks),
}
