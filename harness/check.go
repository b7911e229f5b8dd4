// Package harness drives a server through checks and reports how it fared.
//
// A [Check] is a requirement. It is judged by a scenario, which scripts a [Conn], or by a watcher, which sees the
// events of every connection. Short code goes in the check itself. Code for many requirements is a [Scenario] or a
// [Watcher] that lists them. [Run] finds out what a target speaks, runs what applies, and returns the report.
package harness

import (
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
)

// Check is a requirement, and optionally the code that judges it.
type Check struct {
	// ID is stable, and reads "area/what-holds".
	ID    string
	Level spec.Level
	// LevelAt gives the revisions in which the level differs from Level.
	LevelAt map[spec.Revision]spec.Level

	// Revisions and Transports limit where the check applies. Nil means all.
	Revisions  []spec.Revision
	Transports []spec.Transport
	// Needs is a capability that the server has to declare, such as "tools" or "resources.subscribe".
	Needs string
	// SkipIf returns why the check does not apply to a server, or "".
	SkipIf func(*transcript.Server) string
	// CallsTools says that only a call of a listed tool exercises the check.
	CallsTools bool
	// NamesTools says that the user wrote the check's tool calls, as in a scenario file, and so consents to them. [Calls.Never] still binds it.
	NamesTools bool
	// ByUser says that what the check sends may hold the user's secrets, in headers and arguments whose names look secret.
	ByUser bool
	// Anonymous says that the scenario also runs against a server that wants credentials which the user did not give.
	Anonymous bool

	// Section and Also are what the check covers. The first that a revision has becomes the link.
	Section spec.Section
	Also    []spec.Section
	// Rule is the requirement, Sends the probe, Passes the outcome that satisfies it, and Fix the remedy.
	Rule, Sends, Passes, Fix string
	// NotSeen is the message for a run in which nothing exercised the requirement, such as "No tool has an outputSchema."
	NotSeen string
	// Unchecked is the reason why nothing judges the requirement. It stays in the ledger.
	Unchecked string

	// Run is a scenario. It gets a connection as Start describes, made as Client.
	Run    func(*Conn)
	Start  Start
	Client *Client

	// Watch is called for each connection, and returns a function that is given its events in order.
	// That function must not block, and its state must stay bounded.
	Watch func(*Watch) func(*transcript.Event)
	// JudgesExcused lets the watcher's verdicts on excused events count, where the text states a duty for that very case.
	JudgesExcused bool

	// ReviewCalls judges the tool calls of each scenario that does not list this check in Judges, once that has ended.
	// It is given a ready connection, and the results of tools/call, tasks/result and tasks/get among the announcements of changed tools.
	ReviewCalls func(*Conn, []*transcript.Event)

	// Judges are further checks that Run or Watch judges, through For. Unless they have code of their
	// own, they apply only where this one does, and they need not be listed in the suite.
	Judges []*Check
}

// Start is the state of the connection that a scenario begins with.
type Start int

// The starts, from the cheapest.
const (
	// Shared is a ready connection that other scenarios use before and after. The scenario must leave it as it found it.
	Shared Start = iota
	// SharedDirty is a ready connection, shared for as long as it answers by scenarios that break a client's rule.
	SharedDirty
	// Own is a ready connection that ends with the scenario.
	Own
	// Unopened is a connection on which nothing has been sent.
	Unopened
)

// Object is a JSON object to send.
type Object = map[string]any

// Client describes the client that a scenario acts as. A nil Client declares nothing, and answers only pings.
// Any other also opens the GET stream of Streamable HTTP, as clients do.
type Client struct {
	// Capabilities returns what to declare in a revision.
	Capabilities func(spec.Revision) Object
	// Answer returns the "result" or "error" member for a request from the server. Nil stands for
	// the default answer, and an empty Object leaves the request to [Conn.Respond].
	Answer func(request *transcript.Event) Object
}

// RevisionSpoken is judged by [Run] itself, for each revision that the user names.
var RevisionSpoken = &Check{
	ID:      "lifecycle/revision-spoken",
	Level:   spec.Must,
	Section: "basic/lifecycle#version-negotiation",
	Also:    []spec.Section{"basic/versioning#protocol-version-negotiation"},
	Rule:    "The server speaks each revision that --revision names. This is your demand: the specification makes no revision compulsory.",
	Sends:   "initialize, or server/discover, for that revision.",
	Passes:  "The server agrees to it.",
	Fix:     "Support the revision, or leave it out of --revision.",
}
