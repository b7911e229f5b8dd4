//go:build field

package field_test

import (
	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/spec"
)

const (
	goSDK        = "test/field/gosdk"
	mcpGo        = "test/field/mcpgo"
	goEverything = "github.com/modelcontextprotocol/go-sdk/conformance/everything-server"
)

func goOnStdio(pkg string) func() harness.Target {
	return func() harness.Target { return launch{args: []string{testkit.Build(pkg)}}.onStdio() }
}

func goOverHTTP(pkg string, flags ...string) func() harness.Target {
	return func() harness.Target {
		return launch{args: append([]string{testkit.Build(pkg), "-http", "127.0.0.1:PORT"}, flags...)}.overHTTP()
	}
}

var (
	plainTextRefusal = violation{
		id: "jsonrpc/unknown-method", revisions: spec.Handshake(), section: "basic/index#messages",
		what: "An unknown method gets a plain-text 400, and no JSON-RPC error.",
	}
	undecodedName = violation{
		id: "http/header-spellings-accepted", revisions: spec.Stateless(), section: "basic/transports/streamable-http#value-encoding",
		what: "It compares an Mcp-Name in Base64 with the body without decoding it.",
	}
)

// What go-sdk's everything-server gets wrong when its tools are called.
var (
	nullProgressToken = violation{
		id: "schema/message-valid", section: "basic/index#schema",
		what: `A tool sends progress with "progressToken": null to a caller that gave none.`,
	}
	undeclaredFeatures = violation{
		id: "capabilities/client-features-declared", section: "basic/lifecycle#operation",
		what: "It asks for roots, sampling or elicitation from a client that declared none of them.",
	}
	cancelsUnsent = violation{
		id: "cancellation/own-requests-only", revisions: spec.Handshake(), racy: true, section: "basic/utilities/cancellation#behavior-requirements",
		what: "When one of several requests to the client fails, it cancels another that it never got to send.",
	}
	droppedStream = violation{
		id: "jsonrpc/request-answered", revisions: spec.Between(spec.V20241105, spec.V20250618), section: "basic/index#messages",
		what: "test_reconnection ends its stream without an answer, an event id or a retry field.",
	}
	rawParamHeader = violation{
		id: "http/param-header-characters", revisions: spec.Stateless(), section: "basic/transports/streamable-http#server-behavior-for-custom-headers",
		what: "It accepts bytes beyond ASCII in an Mcp-Param header.",
	}
)

var wholeClient = []string{"progress/increases", "sampling/context-avoided", "elicitation/answer-validated", "mrtr/requests-or-state"}

var _ = describe(
	server{name: "go-sdk on stdio", start: goOnStdio(goSDK), speaks: spec.Revisions(), calls: readOnly},
	server{
		name: "go-sdk over HTTP with sessions", start: goOverHTTP(goSDK), speaks: spec.Handshake(), calls: readOnly,
		breaks: []violation{plainTextRefusal, foreignOrigin.in(spec.Handshake()...)},
	},
	server{
		name: "go-sdk over HTTP without sessions", start: goOverHTTP(goSDK, "-stateless"), speaks: spec.Revisions(), calls: readOnly,
		breaks: []violation{plainTextRefusal, foreignOrigin.in(spec.Revisions()...), undecodedName},
	},
	server{name: "mcp-go on stdio", start: goOnStdio(mcpGo), speaks: spec.Revisions(), calls: readOnly, breaks: []violation{noBatches}},
	server{
		name: "mcp-go over HTTP", start: goOverHTTP(mcpGo), speaks: spec.Revisions(), calls: readOnly,
		breaks: []violation{noBatches, foreignOrigin.in(spec.Revisions()...), endedSession},
	},
	server{
		name: "go-sdk everything-server on stdio", start: goOnStdio(goEverything), speaks: spec.Revisions(), calls: everyTool, exercises: wholeClient,
		breaks: []violation{
			nullProgressToken.in(spec.Revisions()...), undeclaredFeatures.in(spec.Since(spec.V20250618)...),
			cancelsUnsent, earlyMultiSelect, undeclaredForm.in(spec.V20260728),
		},
	},
	server{
		name: "go-sdk everything-server over HTTP with sessions", start: goOverHTTP(goEverything, "-stateless=false"),
		speaks: spec.Handshake(), calls: everyTool, exercises: wholeClient,
		breaks: []violation{
			plainTextRefusal, foreignOrigin.in(spec.Handshake()...), nullProgressToken.in(spec.Handshake()...),
			undeclaredFeatures.in(spec.V20250618, spec.V20251125), cancelsUnsent, earlyMultiSelect, droppedStream,
		},
	},
	server{
		name: "go-sdk everything-server over HTTP without sessions", start: goOverHTTP(goEverything), speaks: spec.Revisions(), calls: everyTool,
		exercises: []string{"progress/increases", "mrtr/requests-or-state"},
		breaks: []violation{
			plainTextRefusal, foreignOrigin.in(spec.Revisions()...), undecodedName, nullProgressToken.in(spec.Revisions()...),
			undeclaredFeatures.in(spec.V20260728), cancelsUnsent, droppedStream, rawParamHeader, undeclaredForm.in(spec.V20260728),
		},
	},
)
