package suites

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
)

var httpHeaderChecks = checks{httpVersionMirrored, httpVersionRequired, httpMethodMirrored, httpNameMirrored, httpHeaderSpellings, httpIntermediaries, httpIntermediaryPolicy}

const (
	httpMethodHeader = "Mcp-Method"
	httpNameHeader   = "Mcp-Name"
	httpAnotherName  = "conform-another-name"
	httpMismatch     = "Error -32020. An error status without a JSON-RPC body passes too, since an intermediary may have sent it."
)

var httpBadHeader = harness.Breaking("a header that does not mirror the body")

// httpExpectMismatch judges the reply to a request with one bad header. The status of a -32020 is a requirement of its own.
func httpExpectMismatch(c *harness.Conn, fault string, reply *harness.Reply, orCodes ...int) {
	c.About(fault).That(httpIsMismatch(reply, orCodes...), reply, "A request with %s got %s, not error -32020.", fault, reply)
}

func httpIsMismatch(reply *harness.Reply, orCodes ...int) bool {
	if reply.IsError() {
		return reply.Code() == codeHeaderMismatch || slices.Contains(orCodes, reply.Code())
	}
	return reply.Answer == nil && reply.Status/100 == 4
}

var httpVersionMirrored = &harness.Check{
	ID:         "http/version-header-matches",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    httpVersionNow,
	Also:       sections{httpValidationNow},
	Rule:       "A request whose MCP-Protocol-Version differs from the version in its _meta is refused with -32020.",
	Sends:      "A harmless request with the version 2099-01-01 in the header alone, and one with it in the body alone. Then one with another version of the server's own in the header.",
	Passes:     httpMismatch + " So does -32022, since one of the two versions is unsupported.",
	Fix:        "Compare the header with the version in _meta before you dispatch.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		const unknown = "2099-01-01"
		c.Given(c.Fence()).To(harness.BeAResult())
		inHeader := httpSendFence(c, httpBadHeader, harness.Header(httpVersionHeader, unknown))
		inBody := httpSendFence(c, httpBadHeader, harness.Meta(harness.MetaVersion, unknown), harness.Header(httpVersionHeader, string(c.Revision())))
		httpExpectMismatch(c, "another version in the header", inHeader.Await(), codeUnsupportedVersion)
		httpExpectMismatch(c, "another version in the body", inBody.Await(), codeUnsupportedVersion)
		// An unknown version may be refused for itself, without any comparison. A server of both eras may route
		// this request to the older one and refuse it there, so only serving it is a failure.
		if other := httpOtherVersion(c.Server()); other != "" {
			reply := c.Fence(httpBadHeader, harness.Header(httpVersionHeader, other))
			c.About("another supported version in the header").That(!reply.Result().Get("resultType").Exists(), reply,
				"The server served a request with the version %s in its header and %s in its body.", other, c.Revision())
		}
	},
}

// httpOtherVersion returns a version that the server supports beside the one being judged, or "".
func httpOtherVersion(server *harness.Server) string {
	if server.SpeaksHandshake {
		return server.OtherEra.Result().Get("protocolVersion").Text()
	}
	for _, version := range server.Greeting.Result().Get("supportedVersions").Items() {
		if other := spec.Revision(version.Text()); other.IsKnown() && other != server.Revision {
			return string(other)
		}
	}
	return ""
}

// httpServesHeaderlessClients reports whether the server agrees to a revision from before the version header.
func httpServesHeaderlessClients(c *harness.Conn) bool {
	return c.Server().SpeaksHandshake && slices.ContainsFunc([]spec.Revision{spec.V20250326, spec.V20241105}, func(older spec.Revision) bool {
		reply := c.Another(harness.Unopened).Initialize(harness.Param("protocolVersion", older), harness.Breaking("it asks for a revision that is not being judged"))
		agreed := spec.Revision(reply.Result().Get("protocolVersion").Text())
		return agreed.IsKnown() && agreed < spec.V20250618
	})
}

var httpVersionRequired = &harness.Check{
	ID:         "http/version-header-required",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    httpVersionNow,
	Also:       sections{httpValidationNow},
	Rule:       "A server that serves no clients from before 2025-06-18 refuses a request without MCP-Protocol-Version with -32020.",
	Sends:      "A harmless request without that header. To a server with a handshake, first initialize for the revisions before 2025-06-18.",
	Passes:     httpMismatch + " So does any refusal from a server with a handshake.",
	Fix:        "Treat the missing header as a mismatch.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		c.Given(c.Fence()).To(harness.BeAResult())
		if httpServesHeaderlessClients(c) {
			c.Skip("The server serves clients from before 2025-06-18, which send no version header.")
			return
		}
		const fault = "no version header"
		if reply := c.Fence(httpBadHeader, harness.WithoutHeader(httpVersionHeader)); c.Server().SpeaksHandshake && reply.IsRefusal() {
			c.About(fault).Pass() // it may have taken the request for one of the older era
		} else {
			httpExpectMismatch(c, fault, reply)
		}
	},
}

var httpMethodMirrored = &harness.Check{
	ID:         "http/method-header-matches",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    httpValidationNow,
	Also:       sections{httpPage + "#case-sensitivity"},
	Rule:       "A request whose Mcp-Method is missing, or is not exactly the method of its body, is refused with -32020.",
	Sends:      "A harmless request without the header, with another method in it, and with its method in capitals.",
	Passes:     httpMismatch + " So does -32601, where the header names a method that the server lacks.",
	Fix:        "Compare the header with the method, byte for byte, before you dispatch. A proxy may have routed or authorized the request by it.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		c.Given(c.Fence()).To(harness.BeAResult())
		other, lacks := "tools/list", []int{codeMethodNotFound}
		if c.Server().Harmless == other {
			other = "server/discover"
		} else if c.Declares("tools") {
			lacks = nil
		}
		missing := httpSendFence(c, httpBadHeader, harness.WithoutHeader(httpMethodHeader))
		another := httpSendFence(c, httpBadHeader, harness.Header(httpMethodHeader, other))
		capitals := httpSendFence(c, httpBadHeader, harness.Header(httpMethodHeader, strings.ToUpper(c.Server().Harmless)))
		httpExpectMismatch(c, "no Mcp-Method", missing.Await())
		httpExpectMismatch(c, "another method in Mcp-Method", another.Await(), lacks...)
		httpExpectMismatch(c, "Mcp-Method in capitals", capitals.Await(), codeMethodNotFound)
	},
}

var httpHeaderSpellings = &harness.Check{
	ID:         "http/header-spellings-accepted",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    httpPage + "#value-encoding",
	Also:       sections{httpPage + "#case-sensitivity"},
	Rule:       "The mirrored headers are understood in each lawful spelling: their names in any case, and the value of Mcp-Name in Base64.",
	Sends:      "A harmless request with the names of its MCP headers in lower and in upper case, and a listed prompt or resource, or else an unknown one or an unknown tool, with Mcp-Name as =?base64?…?=.",
	Passes:     "A result, as with the usual spelling. For what is unknown, anything but error -32020.",
	Fix:        "Look headers up without regard to case, and decode =?base64?…?= before you compare.",
	Start:      harness.Spoiling,
	Run: func(c *harness.Conn) {
		// Marked as a breach so that a refusal is this finding alone.
		unusual := harness.Breaking("no rule, but a header is spelt unusually on purpose")
		judge := func(spelling string, probe *harness.Pending) {
			reply := probe.Await()
			c.About(spelling).That(reply.IsResult(), reply, "A request with %s got %s.", spelling, reply)
		}
		c.Given(c.Fence()).To(harness.BeAResult())
		lower, upper := httpSendFence(c, unusual, httpRespell(strings.ToLower)), httpSendFence(c, unusual, httpRespell(strings.ToUpper))
		judge("header names in lower case", lower)
		judge("header names in capitals", upper)
		for named := range httpNamedRequests(c) {
			judge(httpEncodedName, named.send(c, unusual, harness.Header(httpNameHeader, httpInBase64(named.name))))
			return
		}
		switch unknown, uncalled := httpUnknownItems(c); {
		case len(unknown) > 0:
			if probe := unknown[0].mismatchUnder(c, unusual, httpInBase64(unknown[0].name)); probe != nil {
				c.About(httpEncodedName).Fail(probe, "A request with %s got %s.", httpEncodedName, probe)
			} else {
				c.About(httpEncodedName).Pass()
			}
		case uncalled != nil:
			c.About(httpEncodedName).Untested(reports.NotAllowed, "%v", uncalled)
		}
	},
}

const httpEncodedName = "Mcp-Name in Base64"

func httpRespell(spell func(string) string) harness.Option {
	return harness.EditHeader(func(header http.Header) {
		for name, values := range maps.Clone(header) {
			if strings.HasPrefix(name, "Mcp-") {
				delete(header, name)
				header[spell(name)] = values
			}
		}
	})
}

var httpIntermediaries = &harness.Check{
	ID:         "http/intermediary-headers",
	Level:      spec.Must,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    httpValidationNow,
	Also:       sections{httpPage + "#server-behavior-for-custom-headers"},
	Rule:       "An intermediary passes on the Mcp-Param headers that it does not know, and refuses bad headers with an error status.",
	Unchecked:  "A client cannot tell an intermediary from the server behind it, nor see what it passes on.",
}

var httpIntermediaryPolicy = &harness.Check{
	ID:         "http/intermediary-policy",
	Level:      spec.Should,
	Revisions:  spec.Stateless(),
	Transports: onHTTP,
	Section:    httpValidationNow,
	Rule:       "An intermediary that applies policy by the mirrored headers refuses a request whose version header is older or missing.",
	Unchecked:  "A client cannot tell whether there is an intermediary, or what it bases its policy on.",
}
