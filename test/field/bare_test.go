//go:build field

package field_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/baresdk"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

const (
	withTasks  = "TypeScript SDK v2 with Tasks"
	tableFile  = "../../internal/baresdk/table.json"
	regenerate = "regenerate the table: MCP_FIELD_UPDATE=1 go test -count=1 -tags field ./test/field -ginkgo.label-filter=bare"
)

// sdk is a library whose bare servers make up the table.
type sdk struct {
	name string
	// servers are their names in these tests.
	servers []string
	cures   []cure
}

// cure is code that ends a failure. The tests find it in the source of a server, and see that server pass.
type cure struct {
	id, where, code string
	source          string
}

var refuseOrigins = cure{
	"http/origin-checked", "ahead of the handler, unless web pages call it",
	`if r.Header.Get("Origin") != "" { http.Error(w, "Forbidden", http.StatusForbidden); return }`, "origins/origins.go",
}

var (
	goSDKBare = sdk{"go-sdk 1.8", []string{"go-sdk on stdio", "go-sdk over HTTP with sessions", "go-sdk over HTTP without sessions"}, []cure{refuseOrigins}}
	mcpGoBare = sdk{"mcp-go 1.6", []string{"mcp-go on stdio", "mcp-go over HTTP"}, []cure{
		refuseOrigins, {"http/ended-session-404", "in the options of NewStreamableHTTPServer", "server.WithStateful(true)", "mcpgo/main.go"},
	}}
	typeScriptV1 = sdk{"TypeScript SDK 1.32", []string{"TypeScript SDK v1 on stdio", "TypeScript SDK v1 over HTTP with sessions", "TypeScript SDK v1 over HTTP without sessions"}, []cure{{
		"http/origin-checked", "in the options of StreamableHTTPServerTransport",
		`enableDnsRebindingProtection: true, allowedOrigins: ["https://your.site"]`, "testdata/node/sdk-v1.mjs",
	}}}
	typeScriptV1SSE = sdk{typeScriptV1.name, []string{"TypeScript SDK v1 over SSE"}, []cure{{
		"http/origin-checked", "ahead of both routes, unless web pages call them",
		"if (request.headers.origin) return response.writeHead(403).end();", "testdata/node/sdk-v1.mjs",
	}}}
	typeScriptV2 = sdk{"TypeScript SDK 2.6", []string{
		"TypeScript SDK v2 on stdio", "TypeScript SDK v2 over HTTP without its guard", "TypeScript SDK v2 without a handshake on stdio", withTasks,
	}, []cure{{
		"http/origin-checked", "from @modelcontextprotocol/node, ahead of the handler",
		"if (!localhostOriginValidation()(request, response)) return;", "testdata/node/sdk-v2.mjs",
	}}}
	pythonSDK = sdk{"Python SDK 1.28", []string{"Python mcp on stdio", "Python mcp over HTTP"}, nil}
	fastMCP   = sdk{"FastMCP 3.1", []string{"fastmcp on stdio", "fastmcp over HTTP"}, nil}

	sdks = []*sdk{&goSDKBare, &mcpGoBare, &typeScriptV1, &typeScriptV1SSE, &typeScriptV2, &pythonSDK, &fastMCP}
)

// sdkOf returns nil for a server that is not a bare one.
func sdkOf(server string) *sdk {
	if i := slices.IndexFunc(sdks, func(s *sdk) bool { return slices.Contains(s.servers, server) }); i >= 0 {
		return sdks[i]
	}
	return nil
}

func labelsOf(server string) Labels {
	if sdkOf(server) == nil {
		return nil
	}
	return Label("bare")
}

// holdToTable demands that the table has what was found in a bare server.
func holdToTable(server string, report *reports.Report) {
	GinkgoHelper()
	if s := sdkOf(server); s != nil {
		cures := map[string]string{}
		for _, c := range s.cures {
			cures[c.id] = c.where + ": " + c.code
		}
		observed := baresdk.Observed(s.name, report, cures)
		observed.IsExtension = server == withTasks
		expectInTable(func(table *baresdk.Table) { table.Servers[server] = observed })
	}
}

// expectInTable demands that a change leaves the table as it is, or makes it where MCP_FIELD_UPDATE is set.
func expectInTable(change func(*baresdk.Table)) {
	GinkgoHelper()
	stored, err := os.ReadFile(tableFile)
	Expect(err).NotTo(HaveOccurred())
	before, after := baresdk.Table{}, baresdk.Table{Servers: map[string]baresdk.Server{}}
	Expect(json.Unmarshal(stored, &before)).To(Succeed())
	Expect(json.Unmarshal(stored, &after)).To(Succeed())
	change(&after)
	maps.DeleteFunc(after.Servers, func(name string, _ baresdk.Server) bool { return sdkOf(name) == nil })
	if os.Getenv("MCP_FIELD_UPDATE") == "" {
		Expect(after).To(BeComparableTo(before), regenerate)
		return
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	Expect(encoder.Encode(after)).To(Succeed())
	Expect(os.WriteFile(tableFile, listOfDates.ReplaceAllFunc(out.Bytes(), func(list []byte) []byte { return bytes.Join(bytes.Fields(list), nil) }), 0o644)).To(Succeed())
}

// listOfDates goes on one line, which keeps the table short enough to review.
var listOfDates = regexp.MustCompile(`\[(\s+"\d{4}-\d\d-\d\d",?)+\s+\]`)

var _ = It("the table knows which requirements a plain tool call does not exercise", Label("bare"), func() {
	var ids []string
	judged := testkit.Judge(suites.All(), goOverHTTP(goSDK, "-stateless")(), harness.Options{Calls: readOnly})
	exercised := slices.Concat(testkit.IDs(judged, reports.Pass, spec.Advice), testkit.IDs(judged, reports.Fail, spec.Advice))
	// The specimen declares every feature, and so leaves every such requirement untested.
	for _, result := range testkit.Judge(suites.All(), testkit.Specimen(spec.HTTP), harness.Options{}).Results() {
		if result.Cause == reports.NotAllowed && !slices.Contains(exercised, result.ID) {
			ids = append(ids, result.ID)
		}
	}
	Expect(ids).To(ContainElement("sampling/tools-declared"))
	Expect(ids).NotTo(ContainElement("tools/output-matches-schema"))
	expectInTable(func(table *baresdk.Table) { table.NeedFeature = slices.Compact(slices.Sorted(slices.Values(ids))) })
})

// describeCures has a server with the SDK's cures pass each of their requirements, and fail no must that the bare one passes.
func describeCures(s *sdk, bare string, start func() harness.Target) bool {
	return It("the cures of "+bare+" work", Label("cures"), func() {
		report := testkit.Judge(suites.All(), start(), harness.Options{})
		var failedBefore []string
		for _, finding := range baresdk.BuiltIn().Servers[bare].Findings {
			failedBefore = append(failedBefore, finding.ID)
		}
		plain := strings.NewReplacer(" ", "", "\t", "", "\r", "", "\n", "", ";", "").Replace
		for _, c := range s.cures {
			source, err := os.ReadFile(c.source)
			Expect(err).NotTo(HaveOccurred())
			Expect(plain(string(source))).To(ContainSubstring(plain(c.code)))
			Expect(failedBefore).To(ContainElement(c.id))
			Expect(testkit.IDs(report, reports.Pass, spec.Advice)).To(ContainElement(c.id), testkit.Text(report))
			Expect(testkit.IDs(report, reports.Fail, spec.Advice)).NotTo(ContainElement(c.id), testkit.Text(report))
		}
		Expect(failedBefore).To(ContainElements(testkit.IDs(report, reports.Fail, spec.Must)), testkit.Text(report))
	})
}

var (
	_ = describeCures(&goSDKBare, "go-sdk over HTTP with sessions", goOverHTTP(goSDK, "-cure"))
	_ = describeCures(&mcpGoBare, "mcp-go over HTTP", goOverHTTP(mcpGo, "-cure"))
)
