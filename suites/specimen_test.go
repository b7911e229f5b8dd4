package suites_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/mcp-conform/mcp-conform/internal/specimen/faults"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/specimen"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

var everyTool = harness.Calls{Tools: harness.AllTools}

// judgeQuirk runs the whole suite, or the part that only selects, where the quirk shows.
func judgeQuirk(quirk specimen.Quirk, only ...string) *reports.Report {
	GinkgoHelper()
	report, err := testkit.JudgeQuirk(GinkgoT().Context(), ledger(), quirk, only...)
	Expect(err).NotTo(HaveOccurred())
	return report
}

// posted is what the tests look at in a request.
type posted struct {
	ID     json.RawMessage
	Method string
	Params struct{ Name, URI string }
}

// intercepted serves a specimen over HTTP, and first shows each JSON body to intercept, which
// reports whether it has answered.
func intercepted(intercept func(http.ResponseWriter, *http.Request, posted) bool, quirks ...string) harness.Target {
	GinkgoHelper()
	server, err := faults.New(quirks...)
	Expect(err).NotTo(HaveOccurred())
	handler := server.Handler()
	return harness.Target{URL: testkit.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var message posted
		if json.Unmarshal(body, &message) != nil || !intercept(w, r, message) {
			handler.ServeHTTP(w, r)
		}
	})) + "/mcp"}
}

func without(ids, allowed []string) []string {
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(allowed, id) })
}

var _ = Describe("the correct specimen", Label("correct"), func() {
	for _, transport := range spec.Transports() {
		It(fmt.Sprintf("fails nothing in any revision on %s", transport), func() {
			report := testkit.Judge(suites.All(), testkit.Specimen(transport), harness.Options{AllRevisions: true, Calls: everyTool})
			Expect(testkit.IDs(report, reports.Fail, spec.Advice)).To(BeEmpty(), testkit.Text(report))
			Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
			Expect(report.Runs[0].Server.Revisions).To(Equal(map[bool][]spec.Revision{false: spec.Revisions(), true: spec.Handshake()}[transport == spec.SSE]))
		})
	}
})

var _ = DescribeTable("a default run on stdio takes at most 12 launches, for a server of one era that", Label("correct"),
	func(quirks ...string) {
		var trace bytes.Buffer
		testkit.Judge(suites.All(), testkit.Specimen(spec.Stdio, quirks...), harness.Options{Trace: &trace})
		Expect(bytes.Count(trace.Bytes(), []byte(`"kind":"exit"`))).To(And(BeNumerically(">", 2), BeNumerically("<=", 12)))
	},
	Entry("is correct", "handshake-only"),
	Entry("has no handshake", "stateless-only"),
	Entry("is lax in the usual ways", "handshake-only", "serve-before-initialize", "lax-initialize", "ignore-garbage", "initialize-again"),
)

var _ = It("asks for a huge list of tools less often than for a small one", Label("correct"), func() {
	listsOf := func(tools int) int32 {
		server, err := faults.New()
		Expect(err).NotTo(HaveOccurred())
		server.AddTools(tools)
		var lists atomic.Int32
		server.Wrap("tools/list", func(_ *specimen.Call, next func() harness.Object) harness.Object {
			lists.Add(1)
			return next()
		})
		report := testkit.Judge(suites.All(), harness.Target{URL: testkit.Serve(server.Handler()) + "/mcp"}, harness.Options{Revisions: spec.Only(spec.V20251125)})
		Expect(report.Verdict).To(Equal(reports.VerdictPass), testkit.Text(report))
		return lists.Load()
	}
	Expect(listsOf(2500)).To(BeNumerically("<", listsOf(0)-3))
})

var _ = It("has a fault for every checked requirement", Label("ledger"), func() {
	unproven := checkedIDs()
	for _, quirk := range faults.All() {
		unproven = without(unproven, []string{quirk.Breaks})
	}
	Expect(unproven).To(BeEmpty())
})
