// Package contract holds a server to what it offered when its contract was recorded, and records that.
package contract

import (
	"github.com/mcp-conform/mcp-conform/contracts"
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	// Area is the part of its ids before the slash.
	Area = "contract"
	// Recorder is the requirement that every scenario judges, so that a run which selects it records the whole contract.
	Recorder = "contract/additions-recorded"
)

// Parts returns the area's scenarios. Each list has its own, so that one which cannot be read hides no change in another.
func Parts() []harness.Part {
	lesser := []*harness.Check{noRiskyChange, additionsRecorded}
	listScenario := func(list contracts.List, checks ...*harness.Check) *harness.Scenario {
		return &harness.Scenario{
			Name: "contract/" + string(list), Sends: "The lists of tools, prompts and resource templates, as a client that declares no capability.",
			NeedsContract: true, Judges: append(checks, append(lesser, descriptionsRecorded)...),
			Run: func(c *harness.Conn) { judgeList(c, list, checks) },
		}
	}
	return []harness.Part{
		listScenario(contracts.Tools, toolsKept, inputCompatible, outputCompatible, readOnlyKept, schemasComparable),
		listScenario(contracts.Prompts, promptsKept, argumentsCompatible),
		listScenario(contracts.Templates, templatesKept),
		&harness.Scenario{
			Name: "contract/offer", Sends: "initialize for each revision with a handshake, and server/discover.",
			NeedsContract: true, Start: harness.Unopened, Judges: append([]*harness.Check{revisionsKept, capabilitiesKept}, lesser...), Run: judgeOffer,
		},
	}
}

const (
	// The specification lets a server change, so each level says what the change does to a caller.
	yourDemand = " This is your demand, made with --contract."
	orAccept   = " If the change is meant, accept it with --update-contract, and commit the file."
)

var revisionsKept = &harness.Check{
	ID: "contract/revisions-kept", Level: spec.Must,
	Section: "basic/lifecycle#version-negotiation", Also: []spec.Section{"basic/versioning#protocol-version-negotiation"},
	Rule:   "The server still speaks each revision in the contract." + yourDemand,
	Passes: "It agrees to each.",
	Fix:    "Support the revision again." + orAccept,
}

var capabilitiesKept = &harness.Check{
	ID: "contract/capabilities-kept", Level: spec.Must,
	Section: "basic/lifecycle#capability-negotiation", Also: []spec.Section{"server/discover"},
	Rule:   "The server still declares each capability and extension in the contract." + yourDemand,
	Passes: "Each is declared. The loss of one that a caller can do without, or that the server did not use, only warns.",
	Fix:    "Declare it again." + orAccept,
}

var toolsKept = &harness.Check{
	ID: "contract/tools-kept", Level: spec.Must, Section: "server/tools#listing-tools",
	Rule:   "Each tool in the contract is still listed." + yourDemand,
	Passes: "A tool of each name.",
	Fix:    "Keep the tool under its old name." + orAccept,
}

var inputCompatible = &harness.Check{
	ID: "contract/input-compatible", Level: spec.Must, Section: "server/tools#tool",
	Rule:   "Each tool still takes the calls that the contract allows." + yourDemand,
	Passes: "No argument is gone or newly required, none accepts less, and taskSupport allows what it did.",
	Fix:    "Keep accepting the old arguments, and make new ones optional." + orAccept,
}

var outputCompatible = &harness.Check{
	ID: "contract/output-compatible", Level: spec.Must, Section: "server/tools#output-schema", Also: []spec.Section{"server/tools#tool"},
	Rule:   "Each tool's outputSchema still promises what the contract does." + yourDemand,
	Passes: "The schema is still there, no required member is gone or optional, and none allows more. New members are fine.",
	Fix:    "Keep the old members as they were, and add new ones beside them." + orAccept,
}

var readOnlyKept = &harness.Check{
	ID: "contract/read-only-kept", Level: spec.Must, Section: "server/tools#tool",
	Rule:   "A tool that is read-only in the contract still is." + yourDemand,
	Passes: "Its readOnlyHint is still true.",
	Fix:    "Users may have approved the tool for good, so put what writes in a new one." + orAccept,
}

var promptsKept = &harness.Check{
	ID: "contract/prompts-kept", Level: spec.Must, Section: "server/prompts#listing-prompts",
	Rule:   "Each prompt in the contract is still listed." + yourDemand,
	Passes: "A prompt of each name.",
	Fix:    "Keep the prompt under its old name." + orAccept,
}

var argumentsCompatible = &harness.Check{
	ID: "contract/prompt-arguments-compatible", Level: spec.Must, Section: "server/prompts#prompt",
	Rule:   "Each prompt still takes the arguments that the contract allows." + yourDemand,
	Passes: "No argument is gone or newly required.",
	Fix:    "Keep the old arguments, and make new ones optional." + orAccept,
}

var templatesKept = &harness.Check{
	ID: "contract/templates-kept", Level: spec.Must, Section: "server/resources#resource-templates",
	Rule:   "Each resource template in the contract is still listed." + yourDemand,
	Passes: "The same template, or one that takes the same URIs.",
	Fix:    "Keep the old template beside the new one." + orAccept,
}

var noRiskyChange = &harness.Check{
	ID: "contract/no-risky-change", Level: spec.Should, Section: "server/tools#tool",
	Rule:   "Nothing has changed in a way that may break a caller, such as a default, a format, a hint or a MIME type." + yourDemand,
	Passes: "No such change.",
	Fix:    "Check that no caller relies on the old value." + orAccept,
}

var schemasComparable = &harness.Check{
	ID: "contract/schemas-comparable", Level: spec.Should, Section: "server/tools#tool",
	Rule:   "Each change to a tool's schemas can be told to be breaking or not." + yourDemand,
	Passes: "No change that cannot be decided, as one to not, if or a pattern may be.",
	Fix:    "Compare the two schemas yourself." + orAccept,
}

var additionsRecorded = &harness.Check{
	ID: Recorder, Level: spec.Advice, Section: "server/tools#listing-tools",
	Rule:   "The contract has all that the server offers, so that a later removal is seen.",
	Passes: "Nothing was added, and no schema was relaxed.",
	Fix:    "These break no caller. Record them with --update-contract, so that the contract protects them too.",
}

var descriptionsRecorded = &harness.Check{
	ID: "contract/descriptions-recorded", Level: spec.Advice, Section: "server/tools#tool",
	Rule:   "Titles and descriptions read as in the contract.",
	Passes: "The same text.",
	Fix:    "These break no caller, though a model may choose differently. Record them with --update-contract.",
}
