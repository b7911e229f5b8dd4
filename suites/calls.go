package suites

import (
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
)

var callChecks = slices.Concat(checks{callArgumentsValidated, callMalformed}, callResultWatchers, callUnchecked, progressChecks, cancellationChecks)

// callArgumentsValidated carries the tour, which makes every ordinary call. Its verdicts on tools that
// did not succeed are what tells the user to supply arguments.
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
	Start:      harness.Own,
	Client:     callPlainClient,
	Run:        tourTools,
	Judges: slices.Concat(checks{
		callErrorsInResult, callArgumentErrorsInResult, callOutputMatches, callErrorOutputMatches, callListChangeAnnounced,
		cancellationNoResponse, cancellationStopsWork, httpNameMirrored, httpResumesOwnStream, progressTokenAccepted,
	}, paramHeaderChecks),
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
	Start:     harness.Spoiling,
	Run: func(c *harness.Conn) {
		c.List("tools/list")
		c.Expect(c.Call("tools/call", object{"arguments": object{}}, harness.Breaking("tools/call names a tool"))).To(harness.BeRefused())
	},
}

var callUnchecked = checks{{
	ID:        "tools/access-controlled",
	Level:     spec.Must,
	Section:   "server/tools#security-considerations",
	Rule:      "Access to tools is controlled.",
	Unchecked: "Who may call what is the server's own policy, and one client cannot tell whether it is kept.",
}, {
	ID:        "tools/rate-limited",
	Level:     spec.Must,
	Section:   "server/tools#security-considerations",
	Rule:      "The rate of tool calls is limited.",
	Unchecked: "No threshold is given, so a burst that is not throttled proves nothing.",
}, {
	ID:        "tools/output-sanitised",
	Level:     spec.Must,
	Section:   "server/tools#security-considerations",
	Rule:      "What a tool returns is sanitised.",
	Unchecked: "The specification does not say of what, and finding out would take attack payloads.",
}, {
	ID:         "http/param-header-forwarded",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    paramHeaderSection,
	Rule:       "An intermediary passes on the Mcp-Param headers that it does not know.",
	Unchecked:  "It happens behind the endpoint.",
}, {
	ID:         "http/param-header-integer-range",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    "basic/transports/streamable-http#schema-extension",
	Rule:       "An integer that is mirrored into a header lies within the range that JavaScript holds exactly.",
	Unchecked:  "The client chooses the values, and the server is given no duty for one outside the range.",
}}
