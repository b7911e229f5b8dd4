//go:build field

package field_test

import (
	"cmp"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func reference(name string, args ...string) []string {
	return append([]string{"node", "-r", "./testdata/node/loopback.cjs", "testdata/node/node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js"}, args...)
}

func python(args ...string) launch {
	interpreter := cmp.Or(os.Getenv("MCP_FIELD_PYTHON"), "../../.ci/cache/python/bin/python")
	return launch{args: append([]string{interpreter, "testdata/python/server.py"}, args...), env: []string{"FASTMCP_CHECK_FOR_UPDATES=off"}}
}

func sdkV2(env ...string) launch {
	return launch{args: []string{"node", "testdata/node/sdk-v2.mjs"}, env: env}
}

func memory() harness.Target {
	return launch{args: reference("memory"), env: []string{"MEMORY_FILE_PATH=" + filepath.Join(GinkgoT().TempDir(), "memory.jsonl")}}.onStdio()
}

func filesystem() harness.Target {
	return launch{args: reference("filesystem", GinkgoT().TempDir())}.onStdio()
}

// One tool of server-everything fetches a public URL, and another takes many seconds.
var quickLocalTools = harness.Calls{Tools: harness.AllTools, Never: []string{"gzip*", "trigger-long-running-operation"}}

var (
	firstVersionOnly = violation{
		id: "stateless/unsupported-version", revisions: spec.Stateless(), section: "basic/versioning#protocol-version-negotiation",
		what: "Once it has served a request, it serves any version.",
	}
	missingVersionCode = violation{
		id: "stateless/required-meta", revisions: spec.Stateless(), section: "basic/index#meta",
		what: "A request without a version gets -32022, not -32602.",
	}
	relatedTaskDecides = violation{
		id: "tasks/id-parameter-decides", revisions: spec.Only(spec.V20251125), section: "basic/utilities/tasks#associating-task-related-messages",
		what: "In tasks/get, related-task metadata overrides the taskId.",
	}
	plainCallAsToolError = violation{
		id: "tasks/required-refuses-plain-call", revisions: spec.Only(spec.V20251125), section: "basic/utilities/tasks#tool-level-negotiation",
		what: "A plain call of a tool that requires a task gets isError, not -32601.",
	}
)

func everything(transport, path string) launch {
	return launch{args: reference("everything", transport), env: []string{"PORT=PORT"}, path: path}
}

var _ = describe(
	server{name: "server-memory", start: memory, speaks: spec.Handshake(), calls: everyTool, breaks: []violation{noBatches}},
	server{name: "server-filesystem", start: filesystem, speaks: spec.Handshake(), calls: everyTool, breaks: []violation{noBatches}},
	server{
		name: "server-everything on stdio", start: launch{args: reference("everything", "stdio")}.onStdio, speaks: spec.Handshake(), calls: quickLocalTools,
		exercises: []string{"sampling/context-avoided", "tasks/id-parameter-decides"},
		breaks:    []violation{noBatches, earlyMultiSelect, undeclaredForm.in(spec.V20251125), relatedTaskDecides, plainCallAsToolError},
	},
	server{
		name: "server-everything over HTTP", start: everything("streamableHttp", "/mcp").overHTTP, speaks: spec.Handshake(),
		breaks: []violation{foreignOrigin.in(spec.Handshake()...), endedSession},
	},
	server{
		name: "server-everything over SSE", start: everything("sse", "/sse").overHTTP, speaks: spec.Handshake(),
		breaks: []violation{foreignOrigin.in(spec.Handshake()...), noBatches},
	},
	server{name: "TypeScript SDK v2 on stdio", start: sdkV2().onStdio, speaks: spec.Revisions(), calls: readOnly, breaks: []violation{noBatches, firstVersionOnly}},
	server{name: "TypeScript SDK v2 over HTTP", start: sdkV2("PORT=PORT").overHTTP, speaks: spec.Revisions(), calls: readOnly},
	server{
		name: "TypeScript SDK v2 without a handshake on stdio", start: sdkV2("LEGACY=reject").onStdio, speaks: spec.Stateless(), calls: readOnly,
		breaks: []violation{firstVersionOnly, missingVersionCode},
	},
	server{name: "TypeScript SDK v2 without a handshake over HTTP", start: sdkV2("LEGACY=reject", "PORT=PORT").overHTTP, speaks: spec.Stateless(), calls: readOnly},
	server{name: "Python mcp on stdio", start: python("mcp").onStdio, speaks: spec.Handshake(), calls: readOnly, breaks: []violation{noBatches}},
	server{name: "Python mcp over HTTP", start: python("mcp", "PORT").overHTTP, speaks: spec.Handshake(), calls: readOnly, breaks: []violation{noBatches}},
	server{name: "fastmcp on stdio", start: python("fastmcp").onStdio, speaks: spec.Handshake(), calls: readOnly, breaks: []violation{noBatches}},
	server{
		name: "fastmcp over HTTP", start: python("fastmcp", "PORT").overHTTP, speaks: spec.Handshake(), calls: readOnly,
		breaks: []violation{noBatches, foreignOrigin.in(spec.Handshake()...)},
	},
)

var _ = It("server-memory passes a default run", func() {
	report := testkit.Judge(suites.All(), memory(), harness.Options{})
	Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
})
