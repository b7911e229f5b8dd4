package suites_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness"
	"github.com/mcp-conform/mcp-conform/internal/testkit"
	"github.com/mcp-conform/mcp-conform/reports"
	"github.com/mcp-conform/mcp-conform/spec"
	"github.com/mcp-conform/mcp-conform/suites"
)

func allStatuses(report *reports.Report) map[string]reports.Status {
	all := map[string]reports.Status{}
	for run, result := range report.Results() {
		all[result.ID+" in "+string(run.Revision)] = result.Status
	}
	return all
}

// throttledOnce turns every other try of each request away.
func throttledOnce(next http.Handler) http.Handler {
	var waiting sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		key := fmt.Sprint(r.Method, r.URL, r.Header, string(body))
		if _, isRetry := waiting.LoadAndDelete(key); isRetry {
			next.ServeHTTP(w, r)
			return
		}
		waiting.Store(key, true)
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
}

var _ = DescribeTable("one 429 on every request changes no status", Label("http"), func(path string, quirks ...string) {
	options := harness.Options{Calls: everyTool, Jobs: 1, Timeout: 2 * time.Second}
	plain := testkit.Judge(suites.All(), harness.Target{URL: testkit.Serve(specimenHandler(quirks...)) + path}, options)
	throttled := testkit.Judge(suites.All(), harness.Target{URL: testkit.Serve(throttledOnce(specimenHandler(quirks...))) + path}, options)
	want := allStatuses(plain)
	for key, status := range allStatuses(throttled) {
		Expect(status).To(Equal(want[key]), key)
	}
	Expect(throttled.Verdict).To(Equal(plain.Verdict), testkit.Text(throttled))
},
	Entry("over Streamable HTTP", "/mcp"),
	Entry("over HTTP+SSE", "/sse"),
	Entry("of a server that changes its tools unannounced", Label("hangs"), "/mcp", "call-changes-list-silently"),
)

var _ = DescribeTable("a 403 for one method fails nothing", Label("auth"), func(method string, verdict reports.Verdict) {
	target := intercepted(func(w http.ResponseWriter, _ *http.Request, request posted) bool {
		if request.Method == method {
			http.Error(w, "Forbidden", http.StatusForbidden)
		}
		return request.Method == method
	})
	report := testkit.Judge(suites.All(), target, harness.Options{Calls: everyTool})
	Expect(testkit.IDs(report, reports.Fail, spec.Should)).To(BeEmpty(), testkit.Text(report))
	Expect(report.Verdict).To(Equal(verdict), testkit.Text(report))
},
	Entry(nil, "tools/list", reports.VerdictError),
	Entry(nil, "tools/call", reports.VerdictPass),
	Entry(nil, "resources/read", reports.VerdictPass),
	Entry(nil, "prompts/get", reports.VerdictPass),
	Entry(nil, "completion/complete", reports.VerdictPass),
	Entry(nil, "logging/setLevel", reports.VerdictPass),
	Entry(nil, "subscriptions/listen", reports.VerdictPass),
	Entry(nil, "tasks/get", reports.VerdictPass),
	Entry(nil, "conform/no-such-method", reports.VerdictPass),
)
