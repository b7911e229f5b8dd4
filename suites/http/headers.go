package http

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/features"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
	"github.com/mcp-conform/mcp-conform/suites/internal/section"
)

var headerChecks = []*harness.Check{versionMirrored, versionRequired, methodMirrored, nameMirrored, headerSpellings, intermediaries, intermediaryPolicy}

const mismatch = "Error -32020. An error status without a JSON-RPC body passes too, since an intermediary may have sent it."

// expectMismatch judges the reply to a request with one bad header. The status of a -32020 is a requirement of its own.
func expectMismatch(c *harness.Conn, fault string, reply *transcript.Reply, orCodes ...int) {
	c.About(fault).That(probe.IsHeaderMismatch(reply, orCodes...), reply, "A request with %s got %s, not error -32020.", fault, reply)
}

var versionMirrored = &harness.Check{
	ID:         "http/version-header-matches",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPVersionStateless,
	Also:       []spec.Section{section.HTTPValidationStateless},
	Rule:       "A request whose MCP-Protocol-Version differs from the version in its _meta is refused with -32020.",
	Sends:      "A probe request with the version 2099-01-01 in the header alone, and one with it in the body alone. Then one with another version of the server's own in the header.",
	Passes:     mismatch + " So does -32022, since one of the two versions is unsupported.",
	Fix:        "Compare the header with the version in _meta before you dispatch.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		const unknown = "2099-01-01"
		c.Given(c.Probe()).To(harness.BeAResult())
		inHeader := c.SendProbe(probe.BadHeader, harness.Header(spec.HeaderVersion, unknown))
		inBody := c.SendProbe(probe.BadHeader, harness.Meta(spec.MetaVersion, unknown), harness.Header(spec.HeaderVersion, string(c.Revision())))
		expectMismatch(c, "another version in the header", inHeader.Await(), spec.CodeUnsupportedVersion)
		expectMismatch(c, "another version in the body", inBody.Await(), spec.CodeUnsupportedVersion)
		// An unknown version may be refused for itself, without any comparison. A server of both eras may route
		// this request to the older one and refuse it there, so only serving it is a failure.
		if other := otherVersion(c.Server()); other != "" {
			reply := c.Probe(probe.BadHeader, harness.Header(spec.HeaderVersion, other))
			c.About("another supported version in the header").That(!reply.Result().Get("resultType").Exists(), reply,
				"The server served a request with the version %s in its header and %s in its body.", other, c.Revision())
		}
	},
}

// otherVersion returns a version that the server supports beside the one being judged, or "".
func otherVersion(server *transcript.Server) string {
	if server.SpeaksHandshake {
		return server.OtherEra.Result().Get("protocolVersion").Text()
	}
	for _, version := range server.FirstReply.Result().Get("supportedVersions").Items() {
		if other := spec.Revision(version.Text()); other.IsKnown() && other != server.Revision {
			return string(other)
		}
	}
	return ""
}

// servesHeaderlessClients reports whether the server agrees to a revision from before the version header.
func servesHeaderlessClients(c *harness.Conn) bool {
	return c.Server().SpeaksHandshake && slices.ContainsFunc([]spec.Revision{spec.V20250326, spec.V20241105}, func(older spec.Revision) bool {
		reply := c.Another(harness.Unopened).Initialize(harness.Param("protocolVersion", older), harness.Breaking("it asks for a revision that is not being judged"))
		agreed := spec.Revision(reply.Result().Get("protocolVersion").Text())
		return agreed.IsKnown() && agreed < spec.V20250618
	})
}

var versionRequired = &harness.Check{
	ID:         "http/version-header-required",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPVersionStateless,
	Also:       []spec.Section{section.HTTPValidationStateless},
	Rule:       "A server that serves no clients from before 2025-06-18 refuses a request without MCP-Protocol-Version with -32020.",
	Sends:      "A probe request without that header. To a server with a handshake, first initialize for the revisions before 2025-06-18.",
	Passes:     mismatch + " So does any refusal from a server with a handshake.",
	Fix:        "Treat the missing header as a mismatch.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		if servesHeaderlessClients(c) {
			c.Skip("The server serves clients from before 2025-06-18, which send no version header.")
			return
		}
		const fault = "no version header"
		if reply := c.Probe(probe.BadHeader, harness.WithoutHeader(spec.HeaderVersion)); c.Server().SpeaksHandshake && reply.IsRefusal() {
			c.About(fault).Pass() // it may have taken the request for one of the older era
		} else {
			expectMismatch(c, fault, reply)
		}
	},
}

var methodMirrored = &harness.Check{
	ID:         "http/method-header-matches",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPValidationStateless,
	Also:       []spec.Section{section.HTTPPage + "#case-sensitivity"},
	Rule:       "A request whose Mcp-Method is missing, or is not exactly the method of its body, is refused with -32020.",
	Sends:      "A probe request without the header, with another method in it, and with its method in capitals.",
	Passes:     mismatch + " So does -32601, where the header names a method that the server lacks.",
	Fix:        "Compare the header with the method, byte for byte, before you dispatch. A proxy may have routed or authorized the request by it.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		c.Given(c.Probe()).To(harness.BeAResult())
		other, lacks := "tools/list", []int{spec.CodeMethodNotFound}
		if c.Server().ProbeMethod == other {
			other = "server/discover"
		} else if c.Declares("tools") {
			lacks = nil
		}
		missing := c.SendProbe(probe.BadHeader, harness.WithoutHeader(spec.HeaderMethod))
		another := c.SendProbe(probe.BadHeader, harness.Header(spec.HeaderMethod, other))
		capitals := c.SendProbe(probe.BadHeader, harness.Header(spec.HeaderMethod, strings.ToUpper(c.Server().ProbeMethod)))
		expectMismatch(c, "no Mcp-Method", missing.Await())
		expectMismatch(c, "another method in Mcp-Method", another.Await(), lacks...)
		expectMismatch(c, "Mcp-Method in capitals", capitals.Await(), spec.CodeMethodNotFound)
	},
}

var headerSpellings = &harness.Check{
	ID:         "http/header-spellings-accepted",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPPage + "#value-encoding",
	Also:       []spec.Section{section.HTTPPage + "#case-sensitivity"},
	Rule:       "The mirrored headers are understood in each lawful spelling: their names in any case, and the value of Mcp-Name in Base64.",
	Sends:      "A probe request with the names of its MCP headers in lower and in upper case, and a listed prompt or resource, or else an unknown one or an unknown tool, with Mcp-Name as =?base64?…?=.",
	Passes:     "A result, as with the usual spelling. For what is unknown, anything but error -32020.",
	Fix:        "Look headers up without regard to case, and decode =?base64?…?= before you compare.",
	Start:      harness.SharedDirty,
	Run: func(c *harness.Conn) {
		// Marked as a breach so that a refusal is this finding alone.
		unusual := harness.Breaking("no rule, but a header is spelt unusually on purpose")
		judge := func(spelling string, probe *harness.Pending) {
			reply := probe.Await()
			c.About(spelling).That(reply.IsResult(), reply, "A request with %s got %s.", spelling, reply)
		}
		c.Given(c.Probe()).To(harness.BeAResult())
		lower, upper := c.SendProbe(unusual, respell(strings.ToLower)), c.SendProbe(unusual, respell(strings.ToUpper))
		judge("header names in lower case", lower)
		judge("header names in capitals", upper)
		for named := range features.ServedItems(c) {
			judge(encodedName, named.Send(c, unusual, harness.Header(spec.HeaderName, inBase64(named.Name))))
			return
		}
		switch unknown, uncalled := features.UnknownItems(c); {
		case len(unknown) > 0:
			if probe := unknown[0].MismatchUnder(c, unusual, inBase64(unknown[0].Name)); probe != nil {
				c.About(encodedName).Fail(probe, "A request with %s got %s.", encodedName, probe)
			} else {
				c.About(encodedName).Pass()
			}
		case uncalled != nil:
			c.About(encodedName).Untested(reports.NotAllowed, "%v", uncalled)
		}
	},
}

const encodedName = "Mcp-Name in Base64"

func respell(spell func(string) string) harness.Option {
	return harness.EditHeader(func(header http.Header) {
		for name, values := range maps.Clone(header) {
			if strings.HasPrefix(name, "Mcp-") {
				delete(header, name)
				header[spell(name)] = values
			}
		}
	})
}

var intermediaries = &harness.Check{
	ID:         "http/intermediary-headers",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPValidationStateless,
	Also:       []spec.Section{section.HTTPPage + "#server-behavior-for-custom-headers"},
	Rule:       "An intermediary passes on the Mcp-Param headers that it does not know, and refuses bad headers with an error status.",
	Unchecked:  "A client cannot tell an intermediary from the server behind it, nor see what it passes on.",
}

var intermediaryPolicy = &harness.Check{
	ID:         "http/intermediary-policy",
	Level:      spec.Should,
	Revisions:  spec.Stateless(),
	Transports: spec.On(spec.HTTP),
	Section:    section.HTTPValidationStateless,
	Rule:       "An intermediary that applies policy by the mirrored headers refuses a request whose version header is older or missing.",
	Unchecked:  "A client cannot tell whether there is an intermediary, or what it bases its policy on.",
}
