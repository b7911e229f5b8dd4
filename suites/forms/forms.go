// Package forms repeats a request that works in each form that real clients give it.
package forms

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

// Parts lists the area's requirements and the code that judges them.
func Parts() []harness.Part {
	return harness.Parts(optionalMembers, jsonForms, httpForms, sessionForms)
}

const sameAsUsual = "Each form is served like the usual request. A failure names the form, and a client that sends it."

var optionalMembers = &harness.Check{
	ID:      "compat/optional-members",
	Level:   spec.Advice,
	Section: "https://github.com/JasonColapietro/suede-creator-skills/pull/41",
	Also:    []spec.Section{"basic/index#requests"},
	Rule:    "A request is served with and without the members that the schema makes optional. Codex was reported to get no tools from a server that refuses _meta on tools/list.",
	Sends:   sends("The probe request, the lists and a prompt", memberTable),
	Passes:  sameAsUsual,
	Fix:     "Accept params and _meta on every request, and treat a missing object as an empty one.",
	Judges:  []*harness.Check{requestAnswered},
	Start:   harness.SharedDirty,
	Run:     tryEach(memberTable),
}

var jsonForms = &harness.Check{
	ID:      "compat/json-forms",
	Level:   spec.Advice,
	Section: "https://github.com/agentclientprotocol/rust-sdk/issues/62",
	Also:    []spec.Section{"basic/index#messages"},
	Rule:    "A request is served however its JSON is written. Encoders differ in order, white space and escapes, and a parser was reported to refuse a method with an escaped slash.",
	Sends:   sends("The probe request", jsonTable),
	Passes:  sameAsUsual,
	Fix:     "Read each message whole, and hand it to a JSON library. Do not search its text.",
	Judges:  []*harness.Check{requestAnswered, validUTF8},
	Start:   harness.SharedDirty,
	Run:     tryEach(jsonTable),
}

var httpForms = &harness.Check{
	ID:         "compat/http-forms",
	Level:      spec.Advice,
	Transports: spec.On(spec.HTTP, spec.SSE),
	Section:    "https://github.com/witchan/ios-mcp/issues/1",
	Also:       []spec.Section{section.HTTPSending, section.HTTPSendingStateless},
	Rule:       "A POST is served in each form that HTTP allows. The C# SDK's client was reported to fail on a server that reads a chunked body as empty.",
	Sends:      sends("The probe request", httpTable),
	Passes:     sameAsUsual,
	Fix:        "Let an HTTP library read the request and parse its headers. Do not compare a header as a string.",
	Start:      harness.SharedDirty,
	Run:        tryEach(httpTable),
}

var sessionForms = &harness.Check{
	ID:         "compat/session-forms",
	Level:      spec.Advice,
	Revisions:  spec.Between(spec.V20250326, spec.V20251125),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPSessions,
	Rule:       "The handshake, the GET and the DELETE are served in the forms that the official SDKs' clients give them.",
	Sends:      sends("A session of its own for each", sessionTable),
	Passes:     sameAsUsual,
	Fix:        "Ignore the members and headers that you do not use.",
	Start:      harness.Unopened,
	Run:        tryEach(sessionTable),
}

// A refusal is an answer, and breaks no rule of MCP. Silence breaks one of these.
var (
	requestAnswered = harness.Ref("jsonrpc/request-answered")
	validUTF8       = harness.Ref("jsonrpc/utf8")
)
