//go:build field

package field_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/baresdk"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func sdkV1(env ...string) launch {
	return launch{args: []string{"node", "testdata/node/sdk-v1.mjs"}, env: env}
}

func sdkV1OverSSE(env ...string) func() harness.Target {
	server := sdkV1(append(env, "SSE=on", "PORT=PORT")...)
	server.path = "/sse"
	return server.overHTTP
}

var _ = describe(
	server{name: "TypeScript SDK v1 on stdio", start: sdkV1().onStdio, speaks: spec.Handshake(), calls: readOnly, breaks: []violation{noBatches}},
	server{
		name: "TypeScript SDK v1 over HTTP with sessions", start: sdkV1("SESSIONS=on", "PORT=PORT").overHTTP, speaks: spec.Handshake(), calls: readOnly,
		breaks: []violation{foreignOrigin.in(spec.Handshake()...)},
	},
	server{
		name: "TypeScript SDK v1 over HTTP without sessions", start: sdkV1("PORT=PORT").overHTTP, speaks: spec.Handshake(), calls: readOnly,
		breaks: []violation{foreignOrigin.in(spec.Handshake()...)},
	},
	server{
		name: "TypeScript SDK v1 over SSE", start: sdkV1OverSSE(), speaks: spec.Handshake(), calls: readOnly,
		breaks: []violation{foreignOrigin.in(spec.Handshake()...), noBatches},
	},
	server{
		name: "TypeScript SDK v2 over HTTP without its guard", start: sdkV2("ORIGIN=any", "PORT=PORT").overHTTP, speaks: spec.Revisions(), calls: readOnly,
		breaks: []violation{foreignOrigin.in(spec.Revisions()...)},
	},
)

var (
	_ = describeCures(&typeScriptV1, "TypeScript SDK v1 over HTTP with sessions", sdkV1("CURE=on", "SESSIONS=on", "PORT=PORT").overHTTP)
	_ = describeCures(&typeScriptV1SSE, "TypeScript SDK v1 over SSE", sdkV1OverSSE("CURE=on"))
	_ = describeCures(&typeScriptV2, "TypeScript SDK v2 over HTTP without its guard", sdkV2("PORT=PORT").overHTTP)
)

var _ = It("the report of server-memory names its SDK, and fits in 25 lines", Label("report"), func() {
	report := testkit.Judge(suites.All(), memory(), harness.Options{})
	baresdk.BuiltIn().Annotate(report)
	shown := testkit.Text(report)
	Expect(shown).To(ContainSubstring("Also in a bare TypeScript SDK 1.32 server,"))
	Expect(shown).To(ContainSubstring("--call-tools read-only tests the server's 3 read-only tools"))
	Expect(strings.Count(shown, "\n")).To(BeNumerically("<", 25), shown) // the binary adds one that names the target
})
