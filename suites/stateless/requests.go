package stateless

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/harness/transcript"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites/internal/probe"
)

var statelessChecks = []*harness.Check{
	discoverImplemented, requiredMeta, unsupportedVersion, clientInfoIgnored, initializeRefused, noServerRequests,
	{
		ID: "stateless/state-by-identifier", Level: spec.Must, Revisions: spec.Stateless(), Section: "basic/index#statelessness",
		Rule:      "State that spans requests is reached through an identifier that the client sends each time, and should not be tied to a connection.",
		Unchecked: "Which operations belong together is known only to the server's author.",
	},
	{
		ID: "stateless/client-info-not-trusted", Level: spec.Should, Revisions: spec.Stateless(), Section: "basic/index#meta",
		Rule:      "clientInfo plays no part in decisions on security.",
		Unchecked: "It would take knowing a name that the server trusts.",
	},
	{
		ID: "stateless/extension-fallback", Level: spec.Must, Revisions: spec.Stateless(), Section: "basic/versioning#extension-negotiation",
		Rule:      "Towards a client that lacks one of its extensions, the server falls back to the core protocol or refuses, and should document which.",
		Unchecked: "Which requests an extension touches is defined outside the specification. The areas of Apps and Tasks judge the fallback of those two.",
	},
	{
		ID: "stateless/deprecated-features", Level: spec.Should, Revisions: spec.Stateless(), Section: "deprecated",
		Rule:      "New servers do not take up deprecated features, and existing ones move off them.",
		Unchecked: "A client cannot tell a new server from an old one.",
	},
}

const versionPerRequest = "basic/versioning#protocol-version-negotiation"

var discoverImplemented = &harness.Check{
	ID:        "stateless/discover",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "server/discover",
	Also:      []spec.Section{versionPerRequest, "basic/index"},
	Rule:      "The server implements server/discover.",
	Sends:     "server/discover, once plainly and once with client capabilities that no revision defines. On stdio it then closes stdin.",
	Passes:    "A result.",
	Fix:       "Answer server/discover with supportedVersions and capabilities.",
	Start:     harness.Own,
	Judges:    []*harness.Check{listedVersionsSpoken, unknownCapabilities, exitsOnEOF},
	Run: func(c *harness.Conn) {
		reply := c.Call("server/discover", nil)
		if c.Expect(reply).To(harness.BeAResult()) {
			versions := reply.Result().Get("supportedVersions")
			listsHandshake := slices.ContainsFunc(spec.Handshake(), func(r spec.Revision) bool { return versions.Contains(string(r)) })
			c.For(listedVersionsSpoken).That(!listsHandshake || c.Server().SpeaksHandshake, versions,
				"The server lists %s, but does not take initialize.", versions)
			c.For(unknownCapabilities).Expect(c.Probe(harness.Meta(spec.MetaCapabilities, probe.FutureCapabilities()))).To(harness.BeAResult())
		}
		probe.JudgeShutdown(c, exitsOnEOF)
	},
}

var listedVersionsSpoken = &harness.Check{
	ID:      "stateless/listed-versions-spoken",
	Level:   spec.Advice,
	Section: "server/discover#discoverresult",
	Rule:    "A server that lists a handshake revision among its supported versions takes initialize.",
	Passes:  "It lists none, or initialize succeeds.",
	Fix:     "List only the versions that a client can then use.",
}

// metaGap is a way of leaving required _meta out.
type metaGap struct {
	name   string
	option harness.Option
	// unmarked is set where nothing then marks the request as stateless, so that a server of both eras may take it for the other.
	unmarked bool
}

var requiredMeta = &harness.Check{
	ID:        "stateless/required-meta",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Rule:      "A request that lacks a required _meta field is refused with -32602.",
	Sends: "A request without clientCapabilities, as a connection's first request and again after a correct one. " +
		"A server that has no handshake also gets one without protocolVersion, and one without _meta.",
	Passes: "Error -32602. Over HTTP, -32020 passes too where the version is missing, since the header then matches nothing.",
	Fix:    "Check both fields on every request, before it is dispatched.",
	Start:  harness.Unopened,
	Judges: []*harness.Check{requiredMetaStatus, nothingRemembered},
	Run: func(c *harness.Conn) {
		method, conn := probe.OrdinaryRequest(c), c
		for i, gap := range []metaGap{
			{"clientCapabilities", harness.WithoutMeta(spec.MetaCapabilities), false},
			{"protocolVersion", harness.WithoutMeta(spec.MetaVersion), true},
			{"_meta", harness.WithoutParam("_meta"), true},
		} {
			if gap.unmarked && c.Server().SpeaksHandshake {
				continue
			}
			if i > 0 {
				conn = c.Another(harness.Unopened)
			}
			refused := harness.BeAnError(spec.CodeInvalidParams)
			if gap.unmarked && c.Transport() == spec.HTTP {
				refused = harness.BeAnError(spec.CodeInvalidParams, spec.CodeHeaderMismatch)
			}
			probe := func() *transcript.Reply {
				return conn.Call(method, nil, gap.option, harness.Breaking("it leaves out "+gap.name))
			}
			first := probe()
			if !first.IsLost() {
				conn = judgeControl(c, conn, method, "one without "+gap.name)
			}
			if c.About(gap.name).Expect(first).To(refused, "The request had no %s.", gap.name) {
				c.For(requiredMetaStatus).About(gap.name).Expect(first).To(harness.HaveStatus(http.StatusBadRequest))
				c.For(nothingRemembered).About(gap.name).Expect(probe()).To(refused, "The request had no %s, and followed a correct one.", gap.name)
			}
		}
	},
}

// judgeControl sends the correct request after a faulty one. It returns a connection that has served it.
func judgeControl(c, conn *harness.Conn, method, faulty string) *harness.Conn {
	control := probe.CallRetrying(conn, method, nil)
	if !control.IsResult() {
		conn = c.Another(harness.Own)
		c.Given(conn.Call(method, nil)).To(harness.BeAResult(), "There is no control.")
	}
	c.For(nothingRemembered).That(control.IsResult(), control, "A correct request that followed %s got %s.", faulty, control)
	return conn
}

var requiredMetaStatus = &harness.Check{
	ID:         "stateless/required-meta-status",
	Level:      spec.Must,
	Transports: spec.On(spec.HTTP),
	Section:    "basic/index#meta",
	Rule:       "Over HTTP, the refusal of a request that lacks a required _meta field has status 400.",
	Passes:     "Status 400.",
	Fix:        "Send this error with 400 Bad Request.",
}

var nothingRemembered = &harness.Check{
	ID:      "stateless/nothing-remembered",
	Level:   spec.Must,
	Section: "basic/index#statelessness",
	Also:    []spec.Section{"basic/versioning#compatibility-matrix"},
	Rule:    "Each request is judged by its own version and capabilities, never by those of an earlier one.",
	Passes:  "A faulty request is still refused after a correct one, and a correct one still served after a faulty one.",
	Fix:     "Read _meta afresh on every request, and keep none of it on the connection.",
}

const bogusVersion = "2099-01-01"

var unsupportedVersion = &harness.Check{
	ID:        "stateless/unsupported-version",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   versionPerRequest,
	Also:      []spec.Section{"basic/transports/streamable-http#protocol-version-header"},
	Rule:      "A request for a version that the server lacks is refused with -32022.",
	Sends:     `A request for the version "2099-01-01", as a connection's first request and again after a correct one.`,
	Passes:    "Error -32022, both times.",
	Fix:       "Check the version on every request, not only on the first.",
	Start:     harness.Unopened,
	Judges:    []*harness.Check{unsupportedVersionData, nothingRemembered},
	Run: func(c *harness.Conn) {
		method, conn := probe.OrdinaryRequest(c), c
		for _, when := range []string{"first request", "later request"} {
			reply := conn.Call(method, nil, harness.Meta(spec.MetaVersion, bogusVersion))
			if when == "first request" && !reply.IsLost() {
				conn = judgeControl(c, conn, method, "one for an unsupported version")
			}
			if !c.About(when).Expect(reply).To(harness.BeAnError(spec.CodeUnsupportedVersion), "The %s named the version %q.", when, bogusVersion) {
				return
			}
			judgeVersionData(c.For(unsupportedVersionData), reply.Err().Get("data"), c.Revision())
		}
	},
}

// judgeVersionData leaves a member that is missing, or of the wrong type, to the schema.
func judgeVersionData(j harness.Judge, data transcript.Value, spoken spec.Revision) {
	if requested := data.Get("requested"); requested.IsString() {
		j.That(requested.Text() == bogusVersion, requested, "The error says that %s was requested, but the request named %q.", requested, bogusVersion)
	}
	if supported := data.Get("supported"); supported.IsArray() {
		j.That(supported.Contains(string(spoken)) && !supported.Contains(bogusVersion), supported,
			"The error gives the supported versions as %s, but the server speaks %s and refuses %s.", supported, spoken, bogusVersion)
	}
}

var unsupportedVersionData = &harness.Check{
	ID:      "stateless/unsupported-version-data",
	Level:   spec.Must,
	Section: versionPerRequest,
	Rule:    "The -32022 error lists the versions that the server does support, and repeats the one that was asked for.",
	Passes:  "data.supported holds the revision being judged, and data.requested the refused one.",
	Fix:     "Fill data.supported from the same list as server/discover, and copy data.requested from the request.",
}

var clientInfoIgnored = &harness.Check{
	ID:        "stateless/client-info-optional",
	Level:     spec.Should,
	Revisions: spec.Stateless(),
	Section:   "basic/index#meta",
	Rule:      "clientInfo is optional, and what it says does not change whether a request is served.",
	Sends:     "The same request with the usual clientInfo, with another, and with none.",
	Passes:    "All three are served.",
	Fix:       "Use clientInfo for logs and display only.",
	Run: func(c *harness.Conn) {
		method := probe.OrdinaryRequest(c)
		c.Given(probe.CallRetrying(c, method, nil)).To(harness.BeAResult(), "There is no control.")
		without := probe.CallRetrying(c, method, nil, harness.WithoutMeta(spec.MetaClientInfo))
		c.Expect(without).To(harness.BeAResult(), "The request had no clientInfo.")
		other := probe.CallRetrying(c, method, nil, harness.Meta(spec.MetaClientInfo, harness.Object{"name": "another-client", "version": "0.0.1"}))
		c.Expect(other).To(harness.BeAResult(), "The request had another clientInfo.")
	},
}

var initializeRefused = &harness.Check{
	ID:        "stateless/initialize-refused",
	Level:     spec.Advice,
	Revisions: spec.Stateless(),
	SkipIf:    probe.OnlyIfStateless,
	Section:   "basic/versioning#compatibility-matrix",
	Rule:      "A server without a handshake refuses initialize, so that an older client fails at once.",
	Sends:     "initialize as a client of 2025-11-25 sends it, on a fresh connection.",
	Passes:    "A JSON-RPC error with any code, or an HTTP status from 400 to 499.",
	Fix:       "Answer initialize with an error that names the versions that you support.",
	Judges:    []*harness.Check{initializeNamesVersions},
	Run: func(c *harness.Conn) {
		reply := c.Server().OtherEra
		if reply == nil || !c.Expect(reply).To(harness.BeRefused()) {
			return
		}
		refusal := cmp.Or(reply.Answer, reply.Body)
		c.For(initializeNamesVersions).That(refusal != nil && bytes.Contains(refusal.Raw, []byte(c.Revision())), reply,
			"The refusal of initialize does not mention %s.", c.Revision())
	},
}

var initializeNamesVersions = &harness.Check{
	ID:      "stateless/initialize-names-versions",
	Level:   spec.Should,
	Section: "basic/versioning#backward-compatibility-with-initialization-based-versions",
	Rule:    "A server without a handshake names its versions when it refuses initialize.",
	Passes:  "The revision being judged appears anywhere in the refusal.",
	Fix:     "Put the supported versions in the error's message: it may be all that an older client can show.",
}

var noServerRequests = &harness.Check{
	ID:        "stateless/no-server-requests",
	Level:     spec.Must,
	Revisions: spec.Stateless(),
	Section:   "basic/patterns/index",
	Also: []spec.Section{
		"basic/patterns/mrtr", "basic/transports/index#messages",
		"basic/transports/stdio#receiving-messages", "basic/transports/streamable-http#receiving-messages",
	},
	Rule:   "The server sends no JSON-RPC request, not even a ping.",
	Passes: "Every message is a response or a notification.",
	Fix:    "Ask for sampling, elicitation and roots in an input_required result, and drop keep-alive pings.",
	Watch: harness.EachMessage(func(w *harness.Watch, e *transcript.Event) {
		w.That(!e.Message.IsRequest(), e, "The server sent the request %s.", e.Message.Get("method"))
	}),
}

// unknownCapabilities is judged in both eras.
var unknownCapabilities = harness.Ref("capabilities/unknown-fields-tolerated")

var exitsOnEOF = &harness.Check{
	ID:         "stdio/exits-on-end-of-input",
	Level:      spec.Should,
	Transports: spec.On(spec.Stdio),
	Section:    "basic/transports/stdio#shutdown",
	Rule:       "The server exits promptly when its stdin is closed.",
	Passes:     "It exits within five seconds, with any status.",
	Fix:        "On the end of stdin, stop your timers and listeners, and exit.",
}
